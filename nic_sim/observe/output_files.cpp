#include "nic_sim/observe/output_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "nic_sim/host/system_error.hpp"
#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {
namespace {

struct Signature {
  std::string_view noun;
  // Without blanks, so that a file still counts when it has been laid out anew.
  std::string_view start;
  std::array<std::string_view, 2> holds;
};

// By FileKind. A scenario that the user wrote is the user's.
constexpr auto signatures = std::to_array<Signature>({
    {"a trace", "{", {R"("gnisim":{)", R"("traceEvents":[)"}},
    {"a file of findings", "{", {R"("findings":[)", R"("program":)"}},
    {"a SARIF file of gnisim", "{", {R"("runs":[)", R"("name":"gnisim")"}},
    {"a scenario that gnisim has saved", "#", {"bygnisim", "#gnisimrun--scenario"}},
    {"a page of gnisim report", "<!DOCTYPEhtml>", {"<title>gnisimreport</title>"}},
    {"a JUnit file of gnisim", "<?xml", {R"(<testsuitesname="gnisimsweep")"}},
});

std::string start_of(const std::filesystem::path& path) {
  std::string text(size_t{64} << 10, '\0');
  text.resize(static_cast<size_t>(
      std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)).gcount()));
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

}  // namespace

void require_replaceable(const std::filesystem::path& path, FileKind kind) {
  if (std::error_code ignored; !is_regular_file(path, ignored) || file_size(path, ignored) == 0) return;
  const Signature& signature = signatures.at(static_cast<size_t>(kind));
  const std::string text = start_of(path);
  const auto is_held = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (text.starts_with(signature.start) &&
      std::all_of(signature.holds.begin(), signature.holds.end(), is_held))
    return;
  const bool is_program = text.starts_with("\177ELF") || text.starts_with("#!");
  throw std::runtime_error(fmt::format(
      "'{}' is {}{}, and would be overwritten; name another file, or remove it", printable(path.string()),
      is_program ? "a program" : "not ", is_program ? "" : signature.noun));
}

FileKind kind_of_findings(const std::filesystem::path& path) {
  std::string name = path.filename().string();
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return name.ends_with(".sarif") || name.ends_with(".sarif.json") ? FileKind::sarif : FileKind::findings;
}

std::filesystem::path claim_free_name(const std::filesystem::path& wanted) {
  for (unsigned number = 1;; ++number) {
    std::filesystem::path path = wanted;
    if (number > 1)
      path.replace_filename(
          fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
    if (UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return path;
    if (errno != EEXIST) checked(-1, fmt::format("cannot write '{}'", printable(path.string())));
  }
}

}  // namespace gnisim::observe

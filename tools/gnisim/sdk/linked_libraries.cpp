#include "tools/gnisim/sdk/linked_libraries.hpp"

#include <elf.h>
#include <fcntl.h>
#include <link.h>

#include <array>
#include <cstring>
#include <map>

#include "nic_sim/host/unique_fd.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

// Gives the path of a dynamically linked program's loader, and nothing for any other file.
std::string loader_of(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto read_at = [&](void* into, size_t bytes, uint64_t offset) {
    return pread(file.get(), into, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
  };
  ElfW(Ehdr) header{};
  if (!read_at(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  ElfW(Phdr) segment{};
  for (size_t index = 0;
       index < header.e_phnum && read_at(&segment, sizeof segment, header.e_phoff + index * sizeof segment);
       ++index) {
    std::array<char, 256> loader{};
    if (segment.p_type == PT_INTERP && segment.p_filesz < loader.size() &&
        read_at(loader.data(), segment.p_filesz, segment.p_offset))
      return loader.data();
  }
  return "";
}

}  // namespace

bool is_launcher(const std::string& word) {
  const std::string name = std::filesystem::path(word).filename();
  return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun" || name == "prterun" ||
         name == "orterun";
}

// Our own loader lists them, because the file may never have been meant to be run.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& file) {
  std::vector<std::filesystem::path> libraries;
  for (const std::string& listed :
       split_at_blanks(output_of({loader_of("/proc/self/exe"), "--list", canonical(file)}))) {
    if (listed.starts_with('/')) libraries.emplace_back(listed);
  }
  return libraries;
}

const std::vector<std::filesystem::path>& libraries_used_by(const Words& command) {
  static std::map<Words, std::vector<std::filesystem::path>> known;
  const auto [entry, is_new] = known.try_emplace(command);
  for (auto word = command.begin(); is_new && word != command.end() && !is_launcher(*word); ++word) {
    const auto program = find_program(*word);
    if (!program || loader_of(*program).empty()) continue;
    std::ranges::move(libraries_of(*program), std::back_inserter(entry->second));
  }
  return entry->second;
}

}  // namespace gnisim::command

#include "nic_sim/host/proc.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <vector>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

std::string read_all(int fd) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(fd, chunk.data(), chunk.size()))) > 0;)
    text.append(chunk.data(), static_cast<size_t>(count));
  return text;
}

std::string read_file(const std::string& path) {
  return read_all(UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get());
}

ProcessStatus process_status(pid_t pid) {
  const std::string stat = read_file("/proc/" + std::to_string(pid) + "/stat");
  // The fields follow the program's name, which may hold anything.
  const size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return {};
  std::vector<std::string> fields(1);
  for (const char letter : stat.substr(name_end + 2)) {
    if (letter == ' ') {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
  }
  constexpr size_t start_time_field = 19;
  if (fields.size() <= start_time_field) return {};
  return {fields[0][0], std::stoi(fields[1]), fields[start_time_field]};
}

}  // namespace gnisim

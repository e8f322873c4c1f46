#include "nic_sim/host/proc.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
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

void write_all(int fd, std::string_view text) {
  for (ssize_t count = 0; !text.empty() && (count = write(fd, text.data(), text.size())) > 0;)
    text.remove_prefix(static_cast<size_t>(count));
}

std::string read_file(const std::string& path) {
  return read_all(UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get());
}

namespace {

ProcessStatus status_in(const std::string& folder) {
  const std::string stat = read_file(folder + "/stat");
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
  constexpr size_t user_time_field = 11;
  const int64_t ticks = std::stoll(fields[user_time_field]) + std::stoll(fields[user_time_field + 1]);
  return {fields[0][0], std::stoi(fields[1]), fields[start_time_field],
          std::chrono::nanoseconds(std::nano::den / sysconf(_SC_CLK_TCK) * ticks)};
}

}  // namespace

ProcessStatus process_status(pid_t pid) { return status_in("/proc/" + std::to_string(pid)); }

bool is_traced() {
  constexpr std::string_view field = "TracerPid:\t";
  const std::string status = read_file("/proc/self/status");
  const size_t at = status.find(field);
  return at != std::string::npos && status[at + field.size()] != '0';
}

bool has_posix_timer(pid_t process) {
  return !read_file("/proc/" + std::to_string(process) + "/timers").empty();
}

ProcessStatus thread_status(pid_t process, pid_t thread) {
  return status_in("/proc/" + std::to_string(process) + "/task/" + std::to_string(thread));
}

namespace {

std::vector<pid_t> numbers_in(const std::string& path) {
  std::vector<pid_t> numbers;
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return numbers;
  while (const dirent* entry = readdir(folder)) {
    if (const auto number = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)); number > 0)
      numbers.push_back(number);
  }
  closedir(folder);
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace

std::vector<pid_t> threads_of(pid_t process) {
  return numbers_in("/proc/" + std::to_string(process) + "/task");
}

std::vector<int> descriptors_of(pid_t process) {
  return numbers_in("/proc/" + std::to_string(process) + "/fd");
}

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  return {target.data(),
          static_cast<size_t>(std::max<ssize_t>(readlink(path.c_str(), target.data(), target.size()), 0))};
}

bool may_trace(pid_t process) {
  return static_cast<bool>(
      UniqueFd(open(("/proc/" + std::to_string(process) + "/mem").c_str(), O_RDONLY | O_CLOEXEC)));
}

void close_all_but(const std::set<int>& kept) {
  for (const int fd : numbers_in("/proc/self/fd")) {
    if (fd > STDERR_FILENO && !kept.contains(fd)) close(fd);
  }
}

std::multimap<pid_t, pid_t> process_tree() {
  std::multimap<pid_t, pid_t> tree;
  for (const pid_t process : numbers_in("/proc")) tree.emplace(process_status(process).parent, process);
  return tree;
}

std::vector<pid_t> leaves_under(pid_t root) {
  const auto tree = process_tree();
  std::vector<pid_t> leaves;
  for (std::vector<pid_t> left = {root}; !left.empty();) {
    const pid_t process = left.back();
    left.pop_back();
    const auto [first, end] = tree.equal_range(process);
    for (auto child = first; child != end; ++child) left.push_back(child->second);
    if (first == end) leaves.push_back(process);
  }
  return leaves;
}

// A PE's C library would give the name of its simulated node.
std::string host_name() {
  utsname names{};
  syscall(SYS_uname, &names);
  return names.nodename;
}

std::string host_tag() { return std::to_string(std::hash<std::string>()(host_name()) % 1'000'000); }

std::optional<std::string> variable_of(pid_t process, const std::string& name) {
  const std::string environment = '\0' + read_file("/proc/" + std::to_string(process) + "/environ");
  const size_t at = environment.find('\0' + name + '=');
  return at == std::string::npos ? std::nullopt
                                 : std::optional<std::string>(&environment[at + name.size() + 2]);
}

}  // namespace gnisim

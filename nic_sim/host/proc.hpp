// What /proc tells of processes.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace gnisim {

std::string read_all(int fd);
// Gives up at the first error.
void write_all(int fd, std::string_view text);
// Empty if it cannot be read.
std::string read_file(const std::string& path);

struct ProcessStatus {
  char state = '?';
  pid_t parent = 0;
  std::string start_time;
  // It counts in ticks of the kernel.
  std::chrono::nanoseconds cpu_time{};

  // Or waits for a core or the disk.
  bool is_running() const { return state == 'R' || state == 'D'; }
  bool is_stopped() const { return state == 'T' || state == 't'; }
  bool has_ended() const { return state == 'Z' || state == '?'; }
};

ProcessStatus process_status(pid_t pid);
ProcessStatus thread_status(pid_t process, pid_t thread);

// In rising order, and so mostly with the first thread first.
std::vector<pid_t> threads_of(pid_t process);
std::vector<int> descriptors_of(pid_t process);
bool has_posix_timer(pid_t process);
// Of the calling process, as by a debugger.
bool is_traced();
// Empty if it is no link.
std::string link_target(const std::string& path);
// Opening a process's memory takes the same right.
bool may_trace(pid_t process);
// Leaves standard input, output and error open too.
void close_all_but(const std::set<int>& kept);
// Each process of the host under its parent.
std::multimap<pid_t, pid_t> process_tree();
// Its descendants that have no children, or itself if it has none.
std::vector<pid_t> leaves_under(pid_t root);
std::string host_name();
// Short, and fit for a file's name.
std::string host_tag();

// As the process was started.
std::optional<std::string> variable_of(pid_t process, const std::string& name);

}  // namespace gnisim

// What /proc tells of processes.
#pragma once

#include <sys/types.h>

#include <string>

namespace gnisim {

std::string read_all(int fd);
// Empty if it cannot be read.
std::string read_file(const std::string& path);

struct ProcessStatus {
  char state = '?';
  pid_t parent = 0;
  std::string start_time;

  bool is_stopped() const { return state == 'T' || state == 't'; }
};

ProcessStatus process_status(pid_t pid);

}  // namespace gnisim

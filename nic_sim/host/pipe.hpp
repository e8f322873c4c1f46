#pragma once

#include <fcntl.h>

#include <array>

#include "nic_sim/host/system_error.hpp"
#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

struct Pipe {
  UniqueFd read_end;
  UniqueFd write_end;
};

// Both ends close on exec.
inline Pipe make_pipe(int flags = 0) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC | flags), "cannot make a pipe");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

}  // namespace gnisim

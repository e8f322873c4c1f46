// Writes to one of the launcher's standard streams from a thread of its own. A reader that stalls must not
// keep the launcher from its timers, and the stream cannot be made non-blocking, because other processes
// share it.
#pragma once

#include <memory>
#include <string_view>

#include "nic_sim/host/clock.hpp"

namespace gnisim::command {

class StreamWriter {
 public:
  // `progress` is an eventfd, which is raised whenever a write has succeeded or failed.
  StreamWriter(int fd, int progress);
  StreamWriter(const StreamWriter&) = delete;
  // The thread is not joined, since it may be stuck in a write.
  ~StreamWriter();

  void write(std::string_view text);
  // The bytes that have yet to be written.
  size_t backlog() const;
  // When bytes were last written, or when the present backlog began if that is later.
  Clock::time_point last_progress() const;
  // The errno of the write that failed, or 0. Nothing is written after that.
  int error() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  bool has_thread_ = false;
};

}  // namespace gnisim::command

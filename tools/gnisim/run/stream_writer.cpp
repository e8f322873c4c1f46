#include "tools/gnisim/run/stream_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <climits>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "nic_sim/host/signal_block.hpp"
#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::command {

struct StreamWriter::State {
  State(int its_fd, int its_progress) : fd(its_fd), progress(fcntl(its_progress, F_DUPFD_CLOEXEC, 0)) {}

  // Writes in small steps, so that a slow reader is told from a stalled one.
  void write_out(std::string_view text) {
    constexpr size_t step_bytes = 4 * PIPE_BUF;
    for (int failure = 0; !text.empty() && failure == 0;) {
      const ssize_t count = ::write(fd, text.data(), std::min(text.size(), step_bytes));
      if (pollfd room{fd, POLLOUT, 0}; count < 0 && (errno == EAGAIN || errno == EINTR)) {
        poll(&room, 1, -1);
        continue;
      }
      failure = count < 0 ? errno : 0;
      text.remove_prefix(std::max<ssize_t>(count, 0));
      const std::lock_guard lock(mutex);
      error = failure;
      backlog = failure == 0 ? backlog - count : 0;
      last_progress = Clock::now();
      eventfd_write(progress.get(), 1);
    }
  }

  void serve() {
    for (std::unique_lock lock(mutex); error == 0; lock.lock()) {
      has_work.wait(lock, [this] { return !queued.empty() || is_closed; });
      if (is_closed) return;
      const std::string text = std::exchange(queued, {});
      lock.unlock();
      write_out(text);
    }
  }

  int fd;
  UniqueFd progress;
  std::mutex mutex;
  std::condition_variable has_work;
  std::string queued;
  size_t backlog = 0;
  Clock::time_point last_progress;
  int error = 0;
  bool is_closed = false;
};

StreamWriter::StreamWriter(int fd, int progress) : state_(std::make_shared<State>(fd, progress)) {}

StreamWriter::~StreamWriter() {
  const std::lock_guard lock(state_->mutex);
  state_->is_closed = true;
  state_->has_work.notify_one();
}

void StreamWriter::write(std::string_view text) {
  if (text.empty() || error() != 0) return;
  {
    const std::lock_guard lock(state_->mutex);
    if (state_->backlog == 0) state_->last_progress = Clock::now();
    state_->backlog += text.size();
    state_->queued += text;
    state_->has_work.notify_one();
  }
  if (has_thread_) return;
  // The thread inherits a full mask, so that a broken pipe or a limit on file size gives an error and no
  // signal.
  const SignalBlock no_signals;
  try {
    std::thread([state = state_] { state->serve(); }).detach();
    has_thread_ = true;
  } catch (const std::system_error&) {
    // The job has used up the limit on processes, and the user must still hear of that.
    state_->write_out(std::exchange(state_->queued, {}));
  }
}

size_t StreamWriter::backlog() const {
  const std::lock_guard lock(state_->mutex);
  return state_->error == 0 ? state_->backlog : 0;
}

Clock::time_point StreamWriter::last_progress() const {
  const std::lock_guard lock(state_->mutex);
  return state_->last_progress;
}

int StreamWriter::error() const {
  const std::lock_guard lock(state_->mutex);
  return state_->error;
}

}  // namespace gnisim::command

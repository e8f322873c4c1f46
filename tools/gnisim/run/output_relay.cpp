#include "tools/gnisim/run/output_relay.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <csignal>

#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::command {
namespace {

constexpr size_t pipe_bytes = size_t{64} << 10;
constexpr size_t backlog_max = size_t{1} << 20;
// A line longer than this is written as it comes, and is broken only if another line gets in between.
constexpr size_t kept_line_bytes_max = size_t{16} << 20;

bool are_one_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  // The flags count too, since one descriptor may be open for writing and the other not.
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino && fcntl(first, F_GETFL) == fcntl(second, F_GETFL);
}

}  // namespace

OutputRelay::OutputRelay(boost::asio::io_context& io)
    : io_(io),
      progress_(io, UniqueFd(checked(eventfd(0, EFD_CLOEXEC), "cannot watch the output"))),
      destinations_{{{STDOUT_FILENO, progress_.fd()}, {STDERR_FILENO, progress_.fd()}}},
      is_one_file_(are_one_file(STDOUT_FILENO, STDERR_FILENO)) {
  watch_progress();
}

OutputRelay::Destination& OutputRelay::destination_of(int fd) {
  return destinations_[fd == STDERR_FILENO || is_one_file_ ? 1 : 0];
}

UniqueFd OutputRelay::add(int fd, std::string tag) {
  Pipe pipe = make_pipe();
  add_source(std::move(pipe.read_end), fd, std::move(tag));
  return std::move(pipe.write_end);
}

OutputRelay::Source& OutputRelay::add_source(UniqueFd pipe, int target_fd, std::string tag) {
  sources_.push_back(std::make_shared<Source>(Source{{io_, std::move(pipe)}, target_fd, std::move(tag)}));
  destination_of(target_fd).has_sources = true;
  watch(sources_.back());
  return *sources_.back();
}

void OutputRelay::say(std::string_view line) { write(destination_of(STDERR_FILENO), nullptr, line); }

void OutputRelay::watch(const SharedSource& source) {
  source->pipe.when_readable([this, source] { serve(source); });
}

void OutputRelay::serve(const SharedSource& source) {
  if (!source->pipe.is_open() || source->is_stopped) return;
  Destination& destination = destination_of(source->target_fd);
  if (destination.writer.backlog() >= backlog_max) return destination.paused.push_back(source);
  read_some(*source, pipe_bytes);
  source->pipe.is_open() ? watch(source) : forget_closed_sources();
}

void OutputRelay::watch_progress() {
  progress_.when_readable([this] {
    eventfd_t ignored = 0;
    eventfd_read(progress_.fd(), &ignored);
    for (Destination& destination : destinations_) {
      while (!destination.paused.empty() && destination.writer.backlog() < backlog_max) {
        const SharedSource source = std::move(destination.paused.front());
        destination.paused.pop_front();
        serve(source);
      }
      // The pipes of a reader that has gone are closed at once, also those of PEs that are silent now.
      if (destination.writer.error() == EPIPE) read_now();
    }
    watch_progress();
  });
}

// `text` is whole lines, or a part of one line. `source` is null for the launcher's own.
void OutputRelay::write(Destination& destination, const Source* source, std::string_view text) {
  std::string written;
  if (destination.open_line != nullptr && destination.open_line != source) written = "\n";
  if (source != nullptr && destination.open_line != source) written += source->tag;
  destination.open_line = text.ends_with('\n') ? nullptr : source;
  destination.writer.write(written.append(text));
}

void OutputRelay::write_lines(Source& source, bool with_rest) {
  Destination& destination = destination_of(source.target_fd);
  std::string_view rest = source.unfinished_line;
  if (const size_t first_end = rest.find('\n'); first_end != std::string_view::npos) {
    // The lines go out in one piece. write() tags the first, so the others are tagged here.
    std::string lines(rest.substr(0, first_end + 1));
    rest.remove_prefix(first_end + 1);
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
      lines.append(source.tag).append(rest.substr(0, end + 1));
    write(destination, &source, lines);
  }
  if (!rest.empty() && with_rest) write(destination, &source, std::exchange(rest, {}));
  source.unfinished_line.erase(0, source.unfinished_line.size() - rest.size());
}

void OutputRelay::read_some(Source& source, size_t bytes) {
  Destination& destination = destination_of(source.target_fd);
  if (read_buffer_.size() < bytes) read_buffer_.resize(bytes);
  // If our reader has gone, the pipe is closed as at its end, and the PE learns of that when it writes.
  const ssize_t count =
      destination.writer.error() == EPIPE ? 0 : read(source.pipe.fd(), read_buffer_.data(), bytes);
  if (count < 0) return;
  const std::string_view chunk(read_buffer_.data(), static_cast<size_t>(count));
  source.unfinished_line += chunk;
  const bool with_rest = count == 0 || source.unfinished_line.size() >= kept_line_bytes_max;
  if (with_rest || chunk.find('\n') != std::string_view::npos) write_lines(source, with_rest);
  if (count != 0) return;
  if (destination.open_line == &source && !source.tag.empty()) write(destination, &source, "\n");
  if (destination.open_line == &source) destination.open_line = nullptr;
  source.pipe.close();
}

void OutputRelay::forget_closed_sources() {
  std::erase_if(sources_, [](const SharedSource& source) { return !source->pipe.is_open(); });
}

void OutputRelay::read_now() {
  for (const SharedSource& source : sources_) {
    if (!source->is_stopped && destination_of(source->target_fd).writer.backlog() < backlog_max)
      read_some(*source, pipe_bytes);
  }
  forget_closed_sources();
}

void OutputRelay::drain() {
  for (const SharedSource& source : sources_) {
    int bytes = 0;
    if (ioctl(source->pipe.fd(), FIONREAD, &bytes) == 0 && bytes > 0)
      read_some(*source, static_cast<size_t>(bytes));
    // A second read finds the end of a pipe whose writers have all gone.
    if (source->pipe.is_open()) read_some(*source, pipe_bytes);
  }
  forget_closed_sources();
}

void OutputRelay::stop_reading() {
  for (const SharedSource& source : sources_) source->is_stopped = true;
}

Clock::time_point OutputRelay::waiting_since() const {
  Clock::time_point since = never;
  for (const Destination& destination : destinations_) {
    if (destination.writer.backlog() != 0) since = std::min(since, destination.writer.last_progress());
  }
  return since;
}

int OutputRelay::loss() const {
  for (const Destination& destination : destinations_) {
    const int error = destination.has_sources ? destination.writer.error() : 0;
    if (error != 0 && error != EPIPE && error != EBADF) return error;
  }
  return 0;
}

void OutputRelay::continue_in_background() {
  if (sources_.empty() || fork() != 0) return;
  try {
    relay_in_child();
  } catch (const std::exception&) {
    // The launcher has returned, so nobody is left to hear of an error.
  }
  _exit(0);
}

// The child shares the parent's epoll instance, and lacks the writers' threads, which may have held their
// locks. So it takes only the pipes and their unfinished lines into a new loop and relay, and never destroys
// the old ones.
void OutputRelay::relay_in_child() {
  std::set<int> pipes;
  for (const SharedSource& source : sources_) pipes.insert(source->pipe.fd());
  close_all_but(pipes);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  boost::asio::io_context io(1);
  OutputRelay relay(io);
  for (const SharedSource& old : sources_) {
    Source& source = relay.add_source(UniqueFd(old->pipe.fd()), old->target_fd, old->tag);
    source.unfinished_line = std::move(old->unfinished_line);
    if (destination_of(old->target_fd).open_line == old.get())
      relay.destination_of(old->target_fd).open_line = &source;
  }
  while (relay.has_open_pipes() || relay.waiting_since() != never) io.run_one();
}

}  // namespace gnisim::command

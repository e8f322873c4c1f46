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
// A longer line is written as it comes, and broken only if another gets in between.
constexpr size_t kept_line_bytes_max = size_t{16} << 20;

bool are_one_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  // One of them may be open for writing, and the other not.
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino && fcntl(first, F_GETFL) == fcntl(second, F_GETFL);
}

}  // namespace

OutputRelay::OutputRelay() : is_one_file_(are_one_file(STDOUT_FILENO, STDERR_FILENO)) { open_outlets(); }

void OutputRelay::open_outlets() {
  news_ = UniqueFd(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot watch the output"));
  destinations_[0].outlet = std::make_unique<StreamWriter>(STDOUT_FILENO, news_.get());
  destinations_[1].outlet = std::make_unique<StreamWriter>(STDERR_FILENO, news_.get());
}

OutputRelay::Destination& OutputRelay::destination_of(int fd) {
  return destinations_[fd == STDERR_FILENO || is_one_file_ ? 1 : 0];
}

UniqueFd OutputRelay::add(int fd, std::string tag) {
  Pipe pipe = make_pipe();
  fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
  destination_of(fd).has_streams = true;
  streams_.push_back({std::move(pipe.read_end), &destination_of(fd), std::move(tag), {}});
  return std::move(pipe.write_end);
}

void OutputRelay::say(std::string_view line) { write(destination_of(STDERR_FILENO), nullptr, line); }

void OutputRelay::add_watches(std::vector<pollfd>& watches, bool with_pipes) const {
  watches.push_back({news_.get(), POLLIN, 0});
  for (const Stream& stream : streams_) {
    if (with_pipes && stream.destination->outlet->backlog() < backlog_max)
      watches.push_back({stream.pipe.get(), POLLIN, 0});
  }
}

// `text` is one line, or a part of one.
void OutputRelay::write(Destination& destination, const Stream* stream, std::string_view text) {
  std::string written;
  if (destination.open_line != nullptr && destination.open_line != stream) written = "\n";
  if (stream != nullptr && destination.open_line != stream) written += stream->tag;
  destination.open_line = text.ends_with('\n') ? nullptr : stream;
  destination.outlet->write(written.append(text));
}

void OutputRelay::write_lines(Stream& stream, bool with_rest) {
  std::string_view rest = stream.unfinished;
  if (const size_t first_end = rest.find('\n'); first_end != std::string_view::npos) {
    // In one piece, with the tags of all lines but the first.
    std::string lines(rest.substr(0, first_end + 1));
    rest.remove_prefix(first_end + 1);
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
      lines.append(stream.tag).append(rest.substr(0, end + 1));
    write(*stream.destination, &stream, lines);
  }
  if (!rest.empty() && with_rest) write(*stream.destination, &stream, std::exchange(rest, {}));
  stream.unfinished.erase(0, stream.unfinished.size() - rest.size());
}

void OutputRelay::read_some(Stream& stream, size_t bytes) {
  Destination& destination = *stream.destination;
  std::string chunk(bytes, '\0');
  // If our reader has gone, the PE learns that from its own pipe.
  const ssize_t count =
      destination.outlet->error() == EPIPE ? 0 : read(stream.pipe.get(), chunk.data(), bytes);
  if (count < 0) return;
  chunk.resize(static_cast<size_t>(count));
  stream.unfinished += chunk;
  const bool with_rest = count == 0 || stream.unfinished.size() >= kept_line_bytes_max;
  if (with_rest || chunk.find('\n') != std::string::npos) write_lines(stream, with_rest);
  if (count != 0) return;
  if (destination.open_line == &stream && !stream.tag.empty()) write(destination, &stream, "\n");
  if (destination.open_line == &stream) destination.open_line = nullptr;
  stream.pipe.reset();
}

void OutputRelay::take_news() const {
  eventfd_t ignored = 0;
  eventfd_read(news_.get(), &ignored);
}

void OutputRelay::pass_on() {
  std::vector<pollfd> states;
  for (const Stream& stream : streams_) states.push_back({stream.pipe.get(), POLLIN, 0});
  poll(states.data(), states.size(), 0);
  auto next = streams_.begin();
  for (const pollfd& state : states) {
    const auto stream = next++;
    const StreamWriter& outlet = *stream->destination->outlet;
    if ((state.revents == 0 && outlet.error() != EPIPE) || outlet.backlog() >= backlog_max) continue;
    read_some(*stream, pipe_bytes);
    // Those that had no turn come first next time.
    streams_.splice(streams_.end(), streams_, stream);
  }
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
}

void OutputRelay::take_all() {
  for (Stream& stream : streams_) {
    int bytes = 0;
    if (ioctl(stream.pipe.get(), FIONREAD, &bytes) == 0 && bytes > 0)
      read_some(stream, static_cast<size_t>(bytes));
    if (stream.pipe) read_some(stream, pipe_bytes);
  }
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
}

Clock::time_point OutputRelay::waiting_since() const {
  Clock::time_point since = never;
  for (const Destination& destination : destinations_) {
    if (destination.outlet->backlog() != 0) since = std::min(since, destination.outlet->last_progress());
  }
  return since;
}

int OutputRelay::loss() const {
  for (const Destination& destination : destinations_) {
    const int error = destination.has_streams ? destination.outlet->error() : 0;
    if (error != 0 && error != EPIPE && error != EBADF) return error;
  }
  return 0;
}

void OutputRelay::leave_behind() {
  if (streams_.empty() || fork() != 0) return;
  std::set<int> pipes;
  for (const Stream& stream : streams_) pipes.insert(stream.pipe.get());
  close_all_but(pipes);
  // Their threads are not in this process, and may have held their locks.
  for (Destination& destination : destinations_) std::ignore = destination.outlet.release();
  news_.release();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  try {
    for (open_outlets(); has_writers() || waiting_since() != never; pass_on()) {
      std::vector<pollfd> watches;
      add_watches(watches, true);
      poll(watches.data(), watches.size(), -1);
      take_news();
    }
  } catch (const std::exception&) {
    // Nobody is left to tell.
  }
  _exit(0);
}

}  // namespace gnisim::command

#include "tools/command/output_relay.hpp"

#include "nic_sim/host/pipe.hpp"

namespace gnisim::command {
namespace {

constexpr size_t pipe_bytes = size_t{64} << 10;

}  // namespace

UniqueFd OutputRelay::add(int destination, std::string tag) {
  Pipe pipe = make_pipe();
  fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
  streams_.push_back({std::move(pipe.read_end), destination, std::move(tag), {}});
  return std::move(pipe.write_end);
}

void OutputRelay::add_watches(std::vector<pollfd>& watches) const {
  for (const Stream& stream : streams_) watches.push_back({stream.pipe.get(), POLLIN, 0});
}

void OutputRelay::write_lines(Stream& stream, bool all) {
  std::string lines;
  std::string_view rest = stream.unfinished;
  for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
    lines.append(stream.tag).append(rest.substr(0, end + 1));
  // A line without end is not kept for ever.
  if (!rest.empty() && (all || rest.size() >= pipe_bytes))
    lines.append(stream.tag).append(std::exchange(rest, {})).append(stream.tag.empty() ? "" : "\n");
  stream.unfinished = std::string(rest);
  for (std::string_view left = lines; !left.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(stream.destination, left.data(), left.size()));
    // Our reader has gone; the PE learns that from its own pipe.
    if (count < 0) return stream.pipe.reset();
    left.remove_prefix(static_cast<size_t>(count));
  }
}

void OutputRelay::pass_on() {
  std::string chunk(pipe_bytes, '\0');
  for (Stream& stream : streams_) {
    const ssize_t count = read(stream.pipe.get(), chunk.data(), chunk.size());
    if (count < 0) continue;
    stream.unfinished.append(chunk, 0, static_cast<size_t>(count));
    write_lines(stream, count == 0);
    if (count == 0) stream.pipe.reset();
  }
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
}

void OutputRelay::finish() {
  pass_on();
  for (Stream& stream : streams_) write_lines(stream, true);
}

}  // namespace gnisim::command

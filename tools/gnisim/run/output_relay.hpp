// Passes on what PEs write, in whole lines, each with its PE's tag, and the launcher's own lines with them.
// Each PE writes to pipes, which the event loop reads. The lines go to a StreamWriter for each standard
// stream, so the relay itself never blocks. While a writer is far behind, its pipes are left to fill, and the
// PEs then wait for the reader as they would without a relay.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tools/gnisim/run/descriptor_watch.hpp"
#include "tools/gnisim/run/stream_writer.hpp"

namespace gnisim::command {

class OutputRelay {
 public:
  // A handler runs on `io` whenever a pipe has been read or a writer has made progress.
  explicit OutputRelay(boost::asio::io_context& io);
  OutputRelay(const OutputRelay&) = delete;

  // `fd` is standard output or error. Returns the end for the PE to write to.
  UniqueFd add(int fd, std::string tag);
  // Writes a whole line of the launcher's own to standard error.
  void say(std::string_view line);

  // Reads each pipe once without waiting for the loop, so that what a PE has written precedes what we say of
  // it.
  void read_now();
  // Reads all that is in the pipes now, however far behind the reader is.
  void drain();
  // Stops reading the present pipes, so that the backlog can run out although a process keeps writing.
  void stop_reading();

  // Whether some process can still write to a pipe.
  bool has_open_pipes() const { return !sources_.empty(); }
  // Since when a reader has taken nothing of what waits for it; `never` if nothing waits.
  Clock::time_point waiting_since() const;
  // The errno with which a PE's output was lost, or 0. A reader that has gone, or never was, does not count.
  int loss() const;
  // Leaves the open pipes to a new process, which relays them until their writers have ended.
  void continue_in_background();

 private:
  struct Source;
  using SharedSource = std::shared_ptr<Source>;

  struct Destination {
    Destination(int fd, int progress) : writer(fd, progress) {}

    StreamWriter writer;
    // The source whose line has been written in part.
    const Source* open_line = nullptr;
    bool has_sources = false;
    // Sources that have input and wait for the backlog to shrink, in the order in which they get their turn.
    std::deque<SharedSource> paused;
  };

  // One pipe of one PE. A pending handler shares it, and may find it closed.
  struct Source {
    DescriptorWatch pipe;
    int target_fd;
    std::string tag;
    std::string unfinished_line;
    bool is_stopped = false;
  };

  Destination& destination_of(int fd);
  Source& add_source(UniqueFd pipe, int target_fd, std::string tag);
  void watch(const SharedSource& source);
  void serve(const SharedSource& source);
  void watch_progress();
  void read_some(Source& source, size_t bytes);
  void write_lines(Source& source, bool with_rest);
  static void write(Destination& destination, const Source* source, std::string_view text);
  void forget_closed_sources();
  void relay_in_child();

  boost::asio::io_context& io_;
  // An eventfd, which the writers' threads raise. They cannot post to the loop, since a stuck one outlives
  // it.
  DescriptorWatch progress_;
  std::array<Destination, 2> destinations_;
  // If standard output and error are one file, one writer serves both, so that their lines cannot mix.
  bool is_one_file_;
  std::vector<SharedSource> sources_;
  std::string read_buffer_;
};

}  // namespace gnisim::command

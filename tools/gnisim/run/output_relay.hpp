// Passes on what PEs write, in whole lines, each with its PE's tag, and the launcher's own lines with them.
// It never waits. While a reader is behind, the PEs' pipes are left to fill, so that the PEs wait as they
// would without it.
#pragma once

#include <poll.h>

#include <array>
#include <list>
#include <string>
#include <vector>

#include "nic_sim/host/unique_fd.hpp"
#include "tools/gnisim/run/stream_writer.hpp"

namespace gnisim::command {

class OutputRelay {
 public:
  OutputRelay();

  // `fd` is standard output or error. Returns the end for the PE to write to.
  UniqueFd add(int fd, std::string tag);
  // A whole line of our own, for standard error.
  void say(std::string_view line);

  // Poll these, then call take_news(). Without the pipes, they tell only of what has been written.
  void add_watches(std::vector<pollfd>& watches, bool with_pipes) const;
  void take_news() const;
  void pass_on();
  // All that is in the pipes now, however far behind the reader is.
  void take_all();

  // Whether some process can still write to a pipe.
  bool has_writers() const { return !streams_.empty(); }
  // Since when a reader has taken nothing of what waits for it; `never` if nothing waits.
  Clock::time_point waiting_since() const;
  // The errno with which a PE's output was lost, or 0. A reader that has gone, or never was, does not count.
  int loss() const;
  // Leaves the remaining pipes to a process that lasts as long as their writers.
  void leave_behind();

 private:
  struct Stream;
  struct Destination {
    std::unique_ptr<StreamWriter> outlet;
    // Whose line has been written in part.
    const Stream* open_line = nullptr;
    bool has_streams = false;
  };
  struct Stream {
    UniqueFd pipe;
    Destination* destination;
    std::string tag;
    std::string unfinished;
  };

  Destination& destination_of(int fd);
  void open_outlets();
  static void write(Destination& destination, const Stream* stream, std::string_view text);
  static void write_lines(Stream& stream, bool with_rest);
  static void read_some(Stream& stream, size_t bytes);

  UniqueFd news_;
  std::array<Destination, 2> destinations_;
  // Then one outlet serves both, or their lines could mix.
  bool is_one_file_ = false;
  std::list<Stream> streams_;
};

}  // namespace gnisim::command

// Passes on what PEs write, in whole lines, each with its PE's tag.
#pragma once

#include <poll.h>

#include <list>
#include <string>
#include <vector>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::command {

class OutputRelay {
 public:
  // Returns the end for the PE to write to.
  UniqueFd add(int destination, std::string tag);

  void add_watches(std::vector<pollfd>& watches) const;
  // Never waits for a PE.
  void pass_on();
  // Also what lacks its newline.
  void finish();

 private:
  struct Stream {
    UniqueFd pipe;
    int destination;
    std::string tag;
    std::string unfinished;
  };

  static void write_lines(Stream& stream, bool all);

  std::list<Stream> streams_;
};

}  // namespace gnisim::command

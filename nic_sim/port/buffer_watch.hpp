// Under --check: the buffers of the posts that the program has yet to see complete. It tells the daemon what
// each held at the post and at the completion, and keeps the destination of a fetch poisoned in between.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "nic_sim/state/layout.hpp"

namespace gnisim::port {

class BufferWatch {
 public:
  struct Closed {
    std::vector<Descriptor> settlements;
    // False if the posts only read their buffers, and those are as they were.
    bool has_news = false;
  };

  // Numbers the post. `buffer` is its local memory, or 0 if that is not known.
  void open(Descriptor& descriptor, Address buffer, bool may_poison);
  Closed close(uint64_t operation);
  // Where the operation was first posted.
  SiteId site_of(uint64_t operation);

 private:
  struct Entry {
    uint64_t serial;
    SiteId site;
    // With the buffer's address as its local offset. Of length 0 if there is none.
    Transaction transaction;
    bool is_poisoned = false;
    uint64_t digest = 0;
  };

  std::mutex mutex_;
  std::multimap<uint64_t, Entry> by_operation_;
  uint64_t last_serial_ = 0;
};

}  // namespace gnisim::port

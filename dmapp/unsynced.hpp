// Under --check: the non-blocking operations that the program has yet to sync. Keeping them from retiring
// keeps their buffers watched.
#pragma once

#include <deque>
#include <map>

#include "transport.hpp"

namespace gnisim::dmapp {

class Unsynced {
 public:
  void add(const Tracker& tracker, const std::shared_ptr<Operation>& operation);
  void sync(const Tracker& tracker) {
    if (is_checking_) release(tracker);
  }
  // At finalize. Reports the requests of any other tracker than `implicit`.
  void close(const Tracker& implicit);

 private:
  void release(const Tracker& tracker);

  bool is_checking_ = gnisim_checking() != 0;
  std::mutex mutex_;
  std::map<const Tracker*, std::deque<std::shared_ptr<Operation>>> by_tracker_;
};

}  // namespace gnisim::dmapp

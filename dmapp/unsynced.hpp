// Under --check this keeps the non-blocking operations that the program has yet to sync. That stops them from
// retiring, so their buffers stay watched.
#pragma once

#include <deque>
#include <map>

#include "network.hpp"

namespace gnisim::dmapp {

class UnsyncedOperations {
 public:
  UnsyncedOperations(const CompletionCounter& implicit, uint32_t outstanding_max)
      : implicit_(implicit), outstanding_max_(outstanding_max) {}

  bool is_checking() const { return is_checking_; }
  void add(const CompletionCounter& counter, const std::shared_ptr<Operation>& operation);
  void sync(const CompletionCounter& counter) {
    if (is_checking_) release(counter);
  }
  // dmapp_finalize calls this to report the unsynced requests that have a syncid.
  void close();

 private:
  void release(const CompletionCounter& counter);

  const CompletionCounter& implicit_;
  uint32_t outstanding_max_;
  bool is_checking_ = gnisim_checking() != 0;
  std::mutex mutex_;
  std::map<const CompletionCounter*, std::deque<std::shared_ptr<Operation>>> by_counter_;
};

}  // namespace gnisim::dmapp

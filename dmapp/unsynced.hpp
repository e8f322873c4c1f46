// Under --check this keeps the non-blocking operations that the program has yet to sync. That stops them from
// retiring, so their buffers stay watched.
#pragma once

#include <deque>
#include <map>

#include "transport.hpp"

namespace gnisim::dmapp {

class UnsyncedOperations {
 public:
  void add(const CompletionCounter& counter, const std::shared_ptr<Operation>& operation);
  void sync(const CompletionCounter& counter) {
    if (is_checking_) release(counter);
  }
  // dmapp_finalize calls this to report the unsynced requests of any other counter than `implicit`.
  void close(const CompletionCounter& implicit);

 private:
  void release(const CompletionCounter& counter);

  bool is_checking_ = gnisim_checking() != 0;
  std::mutex mutex_;
  std::map<const CompletionCounter*, std::deque<std::shared_ptr<Operation>>> by_counter_;
};

}  // namespace gnisim::dmapp

// The requests that use no queue, and that a call waits for: atomics, pings and registrations. One that times
// out stays in flight, and the next call with the same arguments takes it over, so none is made twice.
#pragma once

#include "network.hpp"

namespace gnisim::gaspi {

class BlockingRequests {
 public:
  explicit BlockingRequests(Network& network) : network_(network) {}

  // With `fetched` it is the program's, and fetches a word, which goes there on success. Else it is a put of
  // the library's own.
  gaspi_return_t make(const char* call, int rank, gni_post_descriptor_t& descriptor, Deadline& deadline,
                      uint64_t* fetched = nullptr);

 private:
  struct Pending {
    CompletionCounter posts;
    std::shared_ptr<Operation> operation;
    uint64_t fetched = 0;
  };
  using Arguments = std::tuple<const char*, int, uint64_t, uint64_t, uint64_t>;

  std::unique_ptr<Pending> take_over(const Arguments& arguments);

  Network& network_;
  std::mutex mutex_;
  std::multimap<Arguments, std::unique_ptr<Pending>> timed_out_;
  std::atomic<bool> has_timed_out_{false};
};

}  // namespace gnisim::gaspi

// A queue, and the requests on it.
//
// Most posts complete within their call. The others go to the Transport with a local event, which is all that
// a wait awaits. A notification is an AMO. While posts of its queue are in flight it goes to the daemon,
// which holds it behind the queue's writes to that rank, and fails it with them. So it lands with no further
// call, and never announces data that is lost.
#pragma once

#include "network.hpp"

namespace gnisim::gaspi {

class Queue {
 public:
  bool exists() const { return exists_.load(std::memory_order_acquire); }
  // False if it exists already.
  bool open(Network& network, gaspi_queue_id_t id);
  void close() { exists_ = false; }

  // The requests since the last wait that has succeeded.
  gaspi_number_t size() const {
    const uint64_t waited = waited_.load();
    return static_cast<gaspi_number_t>(posted_.load() - waited);
  }
  // False if they do not all fit.
  [[gnu::always_inline]] bool reserve(gaspi_number_t requests, gaspi_number_t size_max) {
    for (uint64_t waited = waited_.load(), posted = posted_.load(); posted + requests - waited <= size_max;
         waited = waited_.load(), posted = posted_.load()) {
      if (posted_.compare_exchange_weak(posted, posted + requests)) return true;
    }
    return false;
  }

  gaspi_return_t wait(Deadline& deadline) { return complete(deadline, false); }
  gaspi_return_t purge(Deadline& deadline) { return complete(deadline, true); }

 private:
  friend class Request;

  gaspi_return_t complete(Deadline& deadline, bool drops_failures);
  // Later notifications to the ranks that have failed begin anew.
  void forget_failures();
  void tell_checker(size_t operations);
  // The checker orders no read with anything.
  uint64_t context_of(Direction direction) const {
    return gnisim_sync_object("gaspi queue", id_, direction == Direction::get ? 1 : 0);
  }

  Network* network_ = nullptr;
  gaspi_queue_id_t id_ = 0;
  bool is_checked_ = false;
  std::atomic<bool> exists_{false};
  std::atomic<uint64_t> posted_{0};
  std::atomic<uint64_t> waited_{0};
  CompletionCounter posts_;
  // A request that goes to the Transport holds this, which guards the rest.
  std::mutex mutex_;
  // By rank: how many failures there had been with it when a wait last reported one.
  std::map<int, uint32_t> failures_known_;
  uint64_t reads_ = 0;
  // Under --check: the requests whose buffers are watched until the next wait.
  std::deque<std::shared_ptr<Operation>> watched_;
  uint64_t unwatched_ = 0;
};

// One call, whose arguments have been checked. `bytes` is its whole payload, by which fault rules select.
class Request {
 public:
  [[gnu::always_inline]] Request(const char* call, Queue& queue, Direction direction, int rank,
                                 uint64_t bytes, bool notifies)
      : call_(call), queue_(queue), direction_(direction), rank_(rank), bytes_(bytes) {
    if (queue.is_checked_) [[unlikely]]
      tell_checker(notifies);
  }

  [[gnu::always_inline]] void move(std::byte* local, const RemoteAddress& remote, uint64_t bytes) {
    if (bytes == 0) return;
    gni_post_descriptor_t descriptor;
    // A large one is not completed at once, so that it can overlap the program's work.
    const bool is_large = bytes >= offload_bytes;
    describe_move(descriptor, direction_, is_large, GNI_DLVMODE_PERFORMANCE, remote, local, bytes,
                  queue_.network_->local_handle());
    descriptor.cq_mode |= GNISIM_CQMODE_LATE_FENCE;
    if (is_large || !offer(remote.endpoint, descriptor)) [[unlikely]]
      post_later(remote.endpoint, descriptor);
  }

  // It comes last. That of a read is for the caller itself.
  [[gnu::always_inline]] void notify(const RemoteAddress& word, gaspi_notification_t value) {
    constexpr uint32_t store = GNI_FMA_ATOMIC2_SWAP_S | GNISIM_AMO_ANY_CHIP;
    gni_post_descriptor_t descriptor;
    describe_amo(descriptor, {store, value, 0, sizeof value}, GNI_DLVMODE_PERFORMANCE, word, nullptr,
                 queue_.network_->local_handle());
    if ((direction_ == Direction::put && !is_queue_calm()) || !offer(word.endpoint, descriptor)) [[unlikely]]
      notify_later(word.endpoint, descriptor);
  }

 private:
  // Under --check nothing completes at once, since it is in flight until the program may know better.
  [[gnu::always_inline]] bool offer(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) const {
    return !operation_ && !queue_.is_checked_ && GNI_PostFma(endpoint, &descriptor) == GNI_RC_SUCCESS;
  }
  [[gnu::always_inline]] bool is_queue_calm() const {
    if (!queue_.posts_.is_finished()) [[unlikely]]
      queue_.network_->transport().reap();
    return queue_.posts_.is_finished() && !queue_.posts_.failed.load(std::memory_order_relaxed);
  }
  void tell_checker(bool notifies);
  Operation& operation();
  void post_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor);
  void notify_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor);

  const char* call_;
  Queue& queue_;
  Direction direction_;
  int rank_;
  uint64_t bytes_;
  std::optional<CallScope> terms_;
  std::unique_lock<std::mutex> lock_;
  std::shared_ptr<Operation> operation_;
};

}  // namespace gnisim::gaspi

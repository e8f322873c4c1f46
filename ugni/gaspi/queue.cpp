#include "queue.hpp"

namespace gnisim::gaspi {

bool Queue::open(Network& network, gaspi_queue_id_t id) {
  const std::lock_guard lock(mutex_);
  if (exists()) return false;
  network_ = &network;
  id_ = id;
  is_checked_ = gnisim_checking() != 0;
  waited_ = posted_.load();
  if (posts_.take_failure()) forget_failures();
  exists_ = true;
  return true;
}

void Queue::forget_failures() {
  for (int rank = 0; rank < network_->pes(); ++rank) {
    if (const uint32_t failures = network_->failures_with(rank); failures != 0)
      failures_known_[rank] = failures;
  }
}

gaspi_return_t Queue::complete(Deadline& deadline, bool drops_failures) {
  Transport& transport = network_->transport();
  const uint64_t posted = posted_.load();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (is_checked_) lock.lock();
  const uint64_t operations = is_checked_ ? unwatched_ + watched_.size() : 0;
  // Posts that other threads make meanwhile are not waited for, since they might never end.
  const uint64_t last = transport.last_number();
  if (lock) lock.unlock();
  const auto is_over = [&] {
    // After a failure all must end, or the rest of it would be blamed on a later wait.
    const Completion awaited = drops_failures || posts_.failed ? Completion::global : Completion::local;
    return posts_.is_finished() || !transport.has_post_up_to(posts_, last, awaited);
  };
  if (!posts_.is_finished() && !network_->wait({"the requests of a queue", -1}, deadline, is_over))
    return GASPI_TIMEOUT;
  // A write that completed within its call has left its memory fence to this point.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (is_checked_) tell_checker(operations);
  if (posts_.failed.load(std::memory_order_relaxed)) {
    lock.lock();
    forget_failures();
    if (posts_.take_failure() && !drops_failures) return GASPI_ERROR;
  }
  for (uint64_t waited = waited_.load(); waited < posted && !waited_.compare_exchange_weak(waited, posted);) {
  }
  return GASPI_SUCCESS;
}

void Queue::tell_checker(size_t operations) {
  const std::lock_guard lock(mutex_);
  for (; unwatched_ < operations; ++unwatched_, watched_.pop_front()) watched_.front()->retire();
  for (const Direction direction : {Direction::put, Direction::get})
    gnisim_complete(context_of(direction), -1, 0);
}

void Request::tell_checker(bool notifies) {
  const uint32_t signal = GNISIM_CALL_SIGNAL | (direction_ == Direction::put ? GNISIM_CALL_AFTER_WRITES : 0);
  terms_.emplace(GNISIM_CALL_NOT_ATOMIC | (notifies ? signal : 0), queue_.context_of(direction_));
}

Operation& Request::operation() {
  if (operation_) return *operation_;
  lock_ = std::unique_lock(queue_.mutex_);
  operation_ = std::make_shared<Operation>(call_, bytes_, Operation::Kind::non_blocking);
  // The writes of a queue to a rank are a stream, and each read is one of its own.
  const auto failures = queue_.failures_known_.find(rank_);
  const uint64_t lane = direction_ == Direction::get
                            ? ++queue_.reads_
                            : uint64_t{failures != queue_.failures_known_.end() ? failures->second : 0}
                                      << 32 |
                                  static_cast<uint32_t>(rank_);
  operation_->stream = gnisim_sync_object("gaspi stream", queue_.context_of(direction_), lane) | 1;
  if (queue_.is_checked_) queue_.watched_.push_back(operation_);
  return *operation_;
}

void Request::post_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
  operation();
  // A wait must fail for a write to a rank that has ended, however early its source is free.
  if (direction_ == Direction::put && gnisim_pe_ended(rank_) == 0)
    descriptor.cq_mode |= GNI_CQMODE_LOCAL_EVENT;
  require(queue_.network_->transport().post(endpoint, descriptor, queue_.posts_, operation_),
          "post the request");
}

void Request::notify_later(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor) {
  Operation& own = operation();
  if (direction_ == Direction::put) own.after = queue_.network_->transport().last_operation();
  // A store can be tried again, unlike most AMOs.
  descriptor.cq_mode |= GNISIM_CQMODE_SIGNAL | GNISIM_CQMODE_RESEND;
  post_later(endpoint, descriptor);
}

}  // namespace gnisim::gaspi

#include "ugni/conduit/transport.hpp"

#include <algorithm>
#include <cinttypes>
#include <utility>

#include "ugni/conduit/entry.hpp"
#include "ugni/conduit/text.hpp"

namespace gnisim::conduit {
namespace {

constexpr size_t posts_before_reaping = 512;

// Adds to a count that changes only under the transport's lock but is read without it, and so needs no atomic
// add.
template <class Count>
Count add_locked(std::atomic<Count>& count, int amount) {
  const Count sum = count.load(std::memory_order_relaxed) + amount;
  count.store(sum, std::memory_order_release);
  return sum;
}

}  // namespace

gni_return_t Transport::post(gni_ep_handle_t endpoint, const gni_post_descriptor_t& descriptor,
                             CompletionCounter& counter, std::shared_ptr<Operation> operation) {
  std::unique_lock lock(mutex_);
  // Reaping early keeps a stream's posts in the cache.
  if (outstanding_.size() == posts_before_reaping) reap_locked(posts_before_reaping / 2);
  while (outstanding_.size() == domain_.settings().posts_max) {
    lock.unlock();
    uint32_t which = 0;
    gni_cq_handle_t completions = domain_.completions();
    GNI_CqVectorMonitor(&completions, 1, 1, &which);
    lock.lock();
    reap_locked();
  }
  if (spare_.empty()) spare_.emplace_back();
  Post& post = spare_.front();
  post.descriptor = descriptor;
  post.descriptor.post_id = address_of(&post);
  // The NIC does the retries, so that a post keeps its order and lands while the program spins. An AMO gets
  // none: it may have been applied although it failed.
  post.descriptor.cq_mode = (descriptor.cq_mode & ~GNISIM_CQMODE_NOW) | GNI_CQMODE_GLOBAL_EVENT |
                            (descriptor.type != GNI_POST_AMO ? GNISIM_CQMODE_RESEND : 0) |
                            (operation->kind == Operation::Kind::blocking ? GNISIM_CQMODE_BLOCKING : 0);
  if ((descriptor.cq_mode & GNISIM_CQMODE_PIECES) != 0) {
    post.pieces = *static_cast<const gnisim_pieces_t*>(descriptor.next_descr);
    post.descriptor.next_descr = &post.pieces;
    if (post.pieces.remote_offsets != nullptr) {
      post.offsets.assign(post.pieces.remote_offsets, post.pieces.remote_offsets + post.pieces.count);
      post.pieces.remote_offsets = post.offsets.data();
    }
  }
  post.endpoint = endpoint;
  post.counter = &counter;
  post.is_released = false;
  post.operation = std::move(operation);
  post.number = add_locked(last_number_, 1);
  post.place = spare_.begin();
  outstanding_.splice(outstanding_.end(), spare_, post.place);
  add_locked(outstanding_count_, 1);
  ++by_engine_[is_rdma(descriptor) ? 1 : 0];
  add_locked(counter.pending, 1);
  add_locked(counter.unreleased, 1);
  gnisim_operation_begin(&post.operation->mark);
  if (post.operation->stream != 0) {
    gnisim_operation_order(post.operation->stream, post.operation->after);
    last_operation_.store(std::max(last_operation(), post.operation->mark.id), std::memory_order_release);
  }
  const gni_return_t result = post_to(endpoint, post.descriptor);
  gnisim_operation_end();
  if (result != GNI_RC_SUCCESS) recycle(post);
  return result;
}

gni_return_t Transport::post_step(const char* call, gni_ep_handle_t endpoint,
                                  gni_post_descriptor_t& descriptor, CompletionCounter& counter, Step step) {
  gni_return_t result = GNI_RC_SUCCESS;
  {
    const LibraryMark mark(descriptor.length);
    result = post_to(endpoint, descriptor);
  }
  if (result != GNI_RC_NOT_DONE) return result;
  descriptor.cq_mode |= GNISIM_CQMODE_ALL_OR_NOTHING | (step == Step::repair ? GNISIM_CQMODE_REPAIR : 0);
  return post(endpoint, descriptor, counter,
              std::make_shared<Operation>(call, descriptor.length, Operation::Kind::library));
}

void Transport::post_unchecked(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor,
                               CompletionCounter& counter, std::shared_ptr<Operation> operation) {
  const CallScope unchecked(GNISIM_CALL_INTERNAL);
  const gni_return_t offered = post_to(endpoint, descriptor);
  require(offered == GNI_RC_NOT_DONE ? post(endpoint, descriptor, counter, std::move(operation)) : offered,
          "post a message");
}

void Transport::credit(const char* call, const RemoteAddress& count, uint64_t amount) {
  gni_post_descriptor_t descriptor{};
  describe_amo(descriptor, {GNI_FMA_ATOMIC_ADD, amount}, GNI_DLVMODE_PERFORMANCE, count, nullptr,
               domain_.local_handle());
  descriptor.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  require(post_step(call, count.endpoint, descriptor, credits_, Step::repair), "post a credit");
}

void Transport::reap() {
  if (is_idle()) return;
  const std::lock_guard lock(mutex_);
  reap_locked();
}

void Transport::reap_locked(size_t left) {
  gni_cq_entry_t entry = 0;
  gni_post_descriptor_t* descriptor = nullptr;
  while (outstanding_.size() > left && GNI_CqGetEvent(domain_.completions(), &entry) != GNI_RC_NOT_DONE) {
    const gni_return_t result = GNI_GetCompleted(domain_.completions(), entry, &descriptor);
    if (descriptor == nullptr) continue;
    Post& post = *reinterpret_cast<Post*>(descriptor->post_id);
    if ((descriptor->cq_mode_complete & GNI_CQMODE_GLOBAL_EVENT) == 0) {
      if (result == GNI_RC_SUCCESS) release(post);
      continue;
    }
    if (result != GNI_RC_SUCCESS && post.counter != &credits_) fail(post, entry);
    recycle(post);
  }
}

void Transport::fail(const Post& post, gni_cq_entry_t entry) const {
  std::array<char, 100> status{};
  GNI_CqErrorStr(entry, status.data(), status.size());
  const auto pe = static_cast<int>(GNI_CQ_GET_INST_ID(entry));
  const std::string cause = text_of("%" PRIu64 " bytes at %#" PRIx64 " of PE %d failed with %s",
                                    post.descriptor.length, post.descriptor.remote_addr, pe, status.data());
  if (post.counter->on_failure != nullptr) post.counter->on_failure(post.operation->call, cause.c_str());
  on_failure_(post.operation->call, pe, cause.c_str());
  post.counter->failed = true;
}

void Transport::release(Post& post) {
  if (!std::exchange(post.is_released, true)) add_locked(post.counter->unreleased, -1);
}

void Transport::recycle(Post& post) {
  post.operation.reset();
  spare_.splice(spare_.begin(), outstanding_, post.place);
  add_locked(outstanding_count_, -1);
  --by_engine_[is_rdma(post.descriptor) ? 1 : 0];
  release(post);
  // This count comes last, because the counter of a blocking call is gone as soon as its thread sees it reach
  // 0.
  add_locked(post.counter->pending, -1);
}

bool Transport::has_in_order_post(gni_ep_handle_t endpoint, bool on_bte) {
  const std::lock_guard lock(mutex_);
  return by_engine_[on_bte ? 1 : 0] != 0 &&
         std::any_of(outstanding_.begin(), outstanding_.end(), [&](const Post& post) {
           return post.endpoint == endpoint && is_rdma(post.descriptor) == on_bte &&
                  post.descriptor.dlvr_mode == GNI_DLVMODE_IN_ORDER;
         });
}

bool Transport::has_post_up_to(const CompletionCounter& counter, uint64_t number, Completion awaited) {
  const std::lock_guard lock(mutex_);
  const auto oldest = std::find_if(outstanding_.begin(), outstanding_.end(), [&](const Post& post) {
    return post.counter == &counter && (awaited == Completion::global || !post.is_released);
  });
  return oldest != outstanding_.end() && oldest->number <= number;
}

}  // namespace gnisim::conduit

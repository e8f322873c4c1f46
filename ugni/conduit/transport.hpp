// The Transport takes the posts that uGNI did not complete within their call. It keeps a copy of each
// descriptor, posts it with a global event, and counts it on its request's counter until the completion is
// reaped. Any thread may reap any post, under one lock.
#pragma once

#include <array>
#include <list>
#include <mutex>

#include "ugni/conduit/domain.hpp"

namespace gnisim::conduit {

// Counts the unfinished posts of a request, or of all implicit ones.
struct CompletionCounter {
  std::atomic<uint32_t> pending{0};
  // Those of them that have not had an early local event either.
  std::atomic<uint32_t> unreleased{0};
  std::atomic<bool> failed{false};
  // A runtime may take a failure as soon as it is reaped.
  void (*on_failure)(const char* call, const char* cause) = nullptr;

  bool is_finished() const { return pending.load(std::memory_order_acquire) == 0; }
  // Each failure is reported once. It was explained when it was reaped.
  bool take_failure() { return failed.load(std::memory_order_relaxed) && failed.exchange(false); }
};

// One call, of the program or of the library itself. It is retired with its last post.
struct Operation {
  enum class Kind : uint8_t { blocking, non_blocking, library };

  Operation(const char* its_call, uint64_t bytes, Kind its_kind)
      : call(its_call), kind(its_kind), mark{0, bytes, 0, kind == Kind::library ? 1U : 0U} {}
  Operation(const Operation&) = delete;
  ~Operation() { retire(); }

  // For the thread that has seen it complete, if the transport may hold it for longer.
  void retire() {
    // The id is cleared first, since a loop's proof takes a store after the call for the program's own.
    const gnisim_operation_t retired = mark;
    mark.id = 0;
    gnisim_operation_retire(&retired);
  }

  const char* call;
  Kind kind;
  gnisim_operation_t mark;
  // As for gnisim_operation_order.
  uint64_t stream = 0;
  uint64_t after = 0;
};

// A step of a runtime's own protocol fails whole or not at all. Once peers depend on it, as they do on a
// drawn ticket or on a slot of a ring, a failed step is made again as a repair, which no rule hits.
enum class Step : uint8_t { ordinary, repair };

// A post is complete locally when it is done with its buffer, and globally when it has landed too.
enum class Completion : uint8_t { local, global };

class Transport {
 public:
  // It hears of each post that fails, with the transport's lock held.
  using FailureHandler = std::function<void(const char* call, int pe, const char* cause)>;

  Transport(const Domain& domain, FailureHandler on_failure)
      : domain_(domain), on_failure_(std::move(on_failure)) {}

  // Copies the descriptor and its pieces. Waits for room if there is none. A post that asks for a
  // local event is released by that.
  gni_return_t post(gni_ep_handle_t endpoint, const gni_post_descriptor_t& descriptor,
                    CompletionCounter& counter, std::shared_ptr<Operation> operation);

  // Offers a post of the runtime's own to complete at once, and else takes it.
  gni_return_t post_step(const char* call, gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor,
                         CompletionCounter& counter, Step step = Step::ordinary);
  // The same for a message of the program. Rules hit it as the program's, but it lands in the runtime's
  // memory, which is not checked. Throws Failure.
  void post_unchecked(gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor, CompletionCounter& counter,
                      std::shared_ptr<Operation> operation);
  // Adds to a count that a peer waits on, and wakes it. It can fail only if the peer has gone, so nobody
  // waits for it.
  void credit(const char* call, const RemoteAddress& count, uint64_t amount);

  // Takes the completions that have arrived.
  void reap();
  bool is_idle() const { return outstanding_count_.load() == 0; }

  // Posts are numbered in order, and this gives the number of the latest.
  uint64_t last_number() const { return last_number_.load(); }
  uint64_t last_operation() const { return last_operation_.load(); }
  bool has_in_order_post(gni_ep_handle_t endpoint, bool on_bte);
  bool has_post_up_to(const CompletionCounter& counter, uint64_t number,
                      Completion awaited = Completion::global);

 private:
  struct Post {
    gni_post_descriptor_t descriptor{};
    gnisim_pieces_t pieces{};
    std::vector<uint64_t> offsets;
    gni_ep_handle_t endpoint = nullptr;
    CompletionCounter* counter = nullptr;
    std::shared_ptr<Operation> operation;
    uint64_t number = 0;
    bool is_released = false;
    std::list<Post>::iterator place;
  };

  // Reaps until only `left` posts are outstanding, or no more have completed.
  void reap_locked(size_t left = 0);
  void fail(const Post& post, gni_cq_entry_t entry) const;
  static void release(Post& post);
  void recycle(Post& post);

  const Domain& domain_;
  FailureHandler on_failure_;
  CompletionCounter credits_;
  std::mutex mutex_;
  // The outstanding posts stand oldest first.
  std::list<Post> outstanding_;
  std::list<Post> spare_;
  // This counts the outstanding posts that use FMA, and those that use the BTE.
  std::array<uint32_t, 2> by_engine_{};
  std::atomic<uint32_t> outstanding_count_{0};
  std::atomic<uint64_t> last_number_{0};
  std::atomic<uint64_t> last_operation_{0};
};

}  // namespace gnisim::conduit

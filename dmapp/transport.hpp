// The Transport takes the posts that uGNI did not complete within their call. It keeps a copy of each
// descriptor, posts it with a global event, and counts it on its request's counter until the completion is
// reaped. Any thread may reap any post, under one lock.
#pragma once

#include <list>
#include <mutex>

#include "network.hpp"

namespace gnisim::dmapp {

// Counts the unfinished posts of a request, or of all implicit ones.
struct CompletionCounter {
  std::atomic<uint32_t> pending{0};
  std::atomic<bool> failed{false};
  // A runtime may take a failure as soon as it is reaped.
  void (*on_failure)(const char* call, const char* cause) = nullptr;

  bool is_finished() const { return pending.load(std::memory_order_acquire) == 0; }
  // Each failure is reported once. It was explained when it was reaped.
  dmapp_return_t take_result() {
    return failed.load(std::memory_order_relaxed) && failed.exchange(false) ? DMAPP_RC_TRANSACTION_ERROR
                                                                            : DMAPP_RC_SUCCESS;
  }
};

// One call, of the program or of the library itself. It is retired with its last post.
struct Operation {
  enum class Kind : uint8_t { blocking, non_blocking, library };

  Operation(const char* its_call, uint64_t bytes, Kind its_kind)
      : call(its_call), kind(its_kind), mark{0, bytes, 0, kind == Kind::library ? 1U : 0U} {}
  Operation(const Operation&) = delete;
  ~Operation() { gnisim_operation_retire(&mark); }

  const char* call;
  Kind kind;
  gnisim_operation_t mark;
  // As for gnisim_operation_order.
  uint64_t stream = 0;
  uint64_t after = 0;
};

// Fills in only the fields of a descriptor that its type needs, as uGNI reads no more.
[[gnu::always_inline]] inline void describe_post(gni_post_descriptor_t& descriptor, gni_post_type_t type,
                                                 uint16_t delivery_mode, const RemoteAddress& remote,
                                                 const void* local, uint64_t length) {
  descriptor.type = type;
  descriptor.cq_mode = GNISIM_CQMODE_NOW | GNISIM_CQMODE_ANY_ALIGNMENT;
  descriptor.dlvr_mode = delivery_mode;
  descriptor.local_addr = address_of(local);
  descriptor.remote_addr = remote.address;
  descriptor.remote_mem_hndl = remote.handle;
  descriptor.length = length;
}

inline bool is_rdma(const gni_post_descriptor_t& descriptor) {
  return descriptor.type == GNI_POST_RDMA_PUT || descriptor.type == GNI_POST_RDMA_GET;
}

[[gnu::always_inline]] inline gni_return_t post_to(gni_ep_handle_t endpoint,
                                                   gni_post_descriptor_t& descriptor) {
  return is_rdma(descriptor) ? GNI_PostRdma(endpoint, &descriptor) : GNI_PostFma(endpoint, &descriptor);
}

class Transport {
 public:
  static constexpr uint32_t posts_max = Network::completion_entries;

  explicit Transport(gni_cq_handle_t completions) : completions_(completions) {}

  // Copies the descriptor and its pieces. Waits for room if there is none.
  gni_return_t post(gni_ep_handle_t endpoint, const gni_post_descriptor_t& descriptor,
                    CompletionCounter& counter, std::shared_ptr<Operation> operation);

  // Takes the completions that have arrived.
  void reap();
  bool is_idle() const { return outstanding_count_.load() == 0; }

  // Posts are numbered in order, and this gives the number of the latest.
  uint64_t last_number() const { return last_number_.load(); }
  uint64_t last_operation() const { return last_operation_.load(); }
  bool has_in_order_post(gni_ep_handle_t endpoint, bool on_bte);
  bool has_post_up_to(const CompletionCounter& counter, uint64_t number);

 private:
  struct Post {
    gni_post_descriptor_t descriptor{};
    gnisim_pieces_t pieces{};
    std::vector<uint64_t> offsets;
    gni_ep_handle_t endpoint = nullptr;
    CompletionCounter* counter = nullptr;
    std::shared_ptr<Operation> operation;
    uint64_t number = 0;
    std::list<Post>::iterator place;
  };

  // Reaps until only `left` posts are outstanding, or no more have completed.
  void reap_locked(size_t left = 0);
  static void fail(const Post& post, gni_cq_entry_t entry);
  void recycle(Post& post);

  gni_cq_handle_t completions_;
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

}  // namespace gnisim::dmapp

// All that exists between dmapp_init and dmapp_finalize. Each part has its own lock; a transfer that
// completes within its call takes none.
#pragma once

#include "completion.hpp"
#include "heap.hpp"
#include "locks.hpp"
#include "progress.hpp"
#include "pset.hpp"
#include "queue.hpp"
#include "registration.hpp"
#include "unsynced.hpp"

namespace gnisim::dmapp {

struct Runtime {
  // Null outside init and finalize.
  static Runtime* get() { return current.load(std::memory_order_acquire); }
  static inline std::atomic<Runtime*> current{nullptr};

  Runtime(const dmapp_rma_attrs_ext_t& granted, size_t heap_bytes, size_t lock_count)
      : attributes(granted),
        network(granted, heap_bytes),
        transport(network.completions()),
        syncids(granted.max_outstanding_nb),
        progress(*this),
        heap(network.job().sheap_seg.addr, network.job().sheap_seg.len),
        psets(*this),
        locks(*this, lock_count),
        queue(*this) {}

  Attributes attributes;
  Network network;
  const volatile uint32_t* refusal_word = gnisim_refusal_word();
  Transport transport;
  // Of all _nbi requests.
  Tracker implicit;
  Syncids syncids;
  Unsynced unsynced;
  Progress progress;
  Heap heap;
  Registrations registrations;
  Psets psets;
  Locks locks;
  Queue queue;
};

// What a rule's to= and size= go by. The call has not been checked yet.
struct Aim {
  dmapp_pe_t pe = -1;
  uint64_t nelems = 0;
  uint32_t type = DMAPP_BYTE;
};

inline constexpr std::array<uint8_t, 4> element_sizes = {16, 8, 4, 1};

// The frame of an entry point that needs DMAPP to be running.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t with_runtime(const char* call, Body body, Aim aim = {}) {
  Runtime* runtime = Runtime::get();
  if (runtime == nullptr) return reject_uninitialized(call);
  if (*runtime->refusal_word != 0) [[unlikely]] {
    const dmapp_return_t code =
        refusal(call, aim.pe, aim.nelems * element_sizes[aim.type % element_sizes.size()]);
    if (code != DMAPP_RC_SUCCESS) return code;
  }
  return guarded(
      call, [&]() __attribute__((always_inline)) { return body(call, *runtime); });
}

}  // namespace gnisim::dmapp

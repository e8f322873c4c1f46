// The Runtime owns all that exists between dmapp_init and dmapp_finalize, and wires it together. Its members
// stand from the lowest part up: each is given only the earlier ones that it needs, and none knows the
// Runtime. Only the entry points and their requests do. Progress reaches the protocols above it through the
// Service interface. Each part has its own lock, and a transfer that completes within its call takes none.
#pragma once

#include "exchanges.hpp"
#include "heap.hpp"
#include "locks.hpp"
#include "progress.hpp"
#include "pset.hpp"
#include "queue.hpp"
#include "registration.hpp"
#include "syncids.hpp"
#include "unsynced.hpp"

namespace gnisim::dmapp {

struct Runtime {
  // Gives null before dmapp_init and after dmapp_finalize.
  static Runtime* get() { return current.load(std::memory_order_acquire); }
  static inline std::atomic<Runtime*> current{nullptr};

  Runtime(const dmapp_rma_attrs_ext_t& granted, size_t heap_bytes, size_t lock_count)
      : attributes(granted),
        network(granted, heap_bytes),
        transport(network, [](const char* call, int /*pe*/,
                              const char* cause) { reject(call, DMAPP_RC_TRANSACTION_ERROR, "%s", cause); }),
        syncids(granted.max_outstanding_nb),
        unsynced(implicit, granted.max_outstanding_nb),
        progress(network, transport),
        heap(network.job().sheap_seg.addr, network.job().sheap_seg.len),
        psets({network, transport, progress}),
        locks({network, transport, progress}, lock_count),
        exchanges({network, transport, progress}),
        queue({network, transport, progress}, granted.queue_flags) {
    progress.add_service(psets);
    progress.add_service(queue);
  }

  Attributes attributes;
  Network network;
  const volatile uint32_t* refusal_word = gnisim_refusal_word();
  Transport transport;
  // Counts the posts of all _nbi requests together.
  CompletionCounter implicit;
  Syncids syncids;
  UnsyncedOperations unsynced;
  Progress progress;
  Heap heap;
  Registrations registrations;
  Psets psets;
  Locks locks;
  Exchanges exchanges;
  ActiveMessageQueue queue;
};

}  // namespace gnisim::dmapp

// The Runtime owns all that exists between gaspi_proc_init and gaspi_proc_term. Its members stand from the
// lowest part up, and only the entry points know it. Below it are the ways in which those begin.
#pragma once

#include "groups.hpp"
#include "passive.hpp"
#include "queue.hpp"
#include "segments.hpp"
#include "statistics.hpp"

namespace gnisim::gaspi {

struct Runtime {
  // Null unless GASPI runs.
  static inline std::atomic<Runtime*> current{nullptr};
  // The threads that are in a call which may wait. gaspi_proc_term makes them leave.
  static inline std::atomic<uint32_t> waiters{0};

  explicit Runtime(const gaspi_config_t& its_config) : config(its_config) {
    for (gaspi_queue_id_t id = 0; id < config.queue_num; ++id) queues[id].open(network, id);
  }

  [[gnu::always_inline]] Queue& queue(gaspi_queue_id_t id) {
    if (id >= queues.size() || !queues[id].exists()) [[unlikely]]
      reject(GASPI_ERR_INV_QUEUE, "there is no queue %u", id);
    return queues[id];
  }

  // A gaspi_segment_create or gaspi_segment_use that has timed out.
  struct Creation {
    size_t members_told = 0;
    bool has_failed = false;
  };

  const gaspi_config_t config;
  Network network;
  const volatile uint32_t* refusal_word = gnisim_refusal_word();
  const bool is_checking = gnisim_checking() != 0;
  BlockingRequests requests{network};
  Segments segments{network, requests, config};
  std::array<std::optional<Creation>, segments_max> creations;
  std::array<Queue, queues_max> queues;
  Groups groups{network, config};
  PassiveMessages passive{network};
};

// A rule's to= and size= select a call by these values, which have not been checked yet.
struct CallTarget {
  int rank = -1;
  uint64_t bytes = 0;
};

// Gives the code with which a fault rule refuses the call, or GASPI_SUCCESS.
inline gaspi_return_t refusal(const char* call, CallTarget target = {}) {
  return static_cast<gaspi_return_t>(gnisim_refusal(call, target.rank, target.bytes));
}

// Runs the body of an entry point that needs GASPI to be running.
template <class Body>
[[gnu::always_inline]] inline gaspi_return_t with_runtime(const char* call, Body body,
                                                          CallTarget target = {}) {
  Runtime* runtime = Runtime::current.load();
  if (runtime == nullptr) [[unlikely]]
    return explain(call, GASPI_ERR_NOINIT, "GASPI is not running; call gaspi_proc_init first");
  const bool is_watched = *runtime->refusal_word != 0;
  if (is_watched) [[unlikely]] {
    if (const gaspi_return_t code = refusal(call, target); code != GASPI_SUCCESS) return code;
  }
  const gaspi_return_t result = guarded(
      call, [&]() __attribute__((always_inline)) { return body(*runtime); });
  if (is_watched) [[unlikely]]
    gnisim_call_return();
  return result;
}

// The same for one that may wait. The body also gets the deadline.
template <class Body>
[[gnu::always_inline]] inline gaspi_return_t with_deadline(const char* call, gaspi_timeout_t timeout,
                                                           Body body, CallTarget target = {}) {
  struct Waiter {
    Waiter() { ++Runtime::waiters; }
    Waiter(const Waiter&) = delete;
    ~Waiter() { --Runtime::waiters; }
  };
  const Waiter waiter;
  Deadline deadline(timeout);
  return with_runtime(
      call, [&](Runtime & runtime) __attribute__((always_inline)) { return body(runtime, deadline); },
      target);
}

// The body of a routine that gives a value which it takes from the Runtime.
template <class Output, class Find>
gaspi_return_t give_from_runtime(const char* call, Output* output, Find find) {
  return with_runtime(call, [&](Runtime& runtime) {
    Output& place = *require_pointer(output, "the output");
    place = static_cast<Output>(find(runtime));
  });
}

}  // namespace gnisim::gaspi

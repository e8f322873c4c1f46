// The entry points that create completion queues and take their entries. The polls and waits have no
// destructors or try blocks, because a thread may be cancelled anywhere in them, as port/wait.hpp explains.
#include <cinttypes>
#include <cstdio>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/completion_queue.hpp"
#include "ugni/endpoint.hpp"
#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

void close_request(gni_cq& queue, uint32_t tid, const Request& request) {
  if (request.endpoint->serial == request.endpoint_serial)
    request.endpoint->retired.fetch_add(1, std::memory_order_release);
  queue.requests.close(tid);
}

// Gives the entry with REM_OVERRUN if it is the last of a chain whose early links overran a remote queue.
[[gnu::cold]] uint64_t add_deferred_overrun(const gni_cq& queue, uint64_t entry) {
  Request* request = queue.requests.find(cq_entry::Tid::get(entry));
  const bool is_due =
      request != nullptr && request->entries_until_overrun != 0 && --request->entries_until_overrun == 0;
  return entry | cq_entry::RemoteOverrun::of(is_due ? 1 : 0);
}

uint64_t take_entry(gni_cq& queue) {
  const uint64_t entry = queue.ring.pop();
  if (entry == 0) return 0;
  if (queue.takes_remote_events.load(std::memory_order_relaxed) && cq_entry::is_arrival(entry)) return entry;
  count(queue.source_entries_taken);
  return queue.has_deferred_overruns.load(std::memory_order_relaxed) ? add_deferred_overrun(queue, entry)
                                                                     : entry;
}

const char* type_name(const gni_post_descriptor_t& post) {
  // The program may have changed the descriptor since the post.
  constexpr std::array names = {"post",
                                "GNI_POST_RDMA_PUT",
                                "GNI_POST_RDMA_GET",
                                "GNI_POST_FMA_PUT",
                                "GNI_POST_FMA_PUT_W_SYNCFLAG",
                                "GNI_POST_FMA_GET",
                                "GNI_POST_AMO",
                                "GNI_POST_CQWRITE",
                                "GNI_POST_CE",
                                "GNI_POST_FMA_GET_W_FLAG",
                                "GNI_POST_AMO_W_FLAG"};
  static_assert(names.size() == GNI_POST_AMO_W_FLAG + 1);
  return names[type_of(post) < names.size() ? type_of(post) : 0];
}

[[gnu::cold, gnu::noinline]] void explain_failure(const char* call, uint64_t entry, const Request& request) {
  if (!port::explaining()) return;
  std::array<char, 100> text{};
  GNI_CqErrorStr(entry, text.data(), text.size());
  const gni_post_descriptor_t* post = request.descriptor;
  if (post == nullptr) {
    reject(call, GNI_RC_TRANSACTION_ERROR, "message %" PRIu64 " failed with %s", cq_entry::Id::get(entry),
           text.data());
    return;
  }
  const MemoryHandle handle(post->remote_mem_hndl.qword1, post->remote_mem_hndl.qword2);
  reject(call, GNI_RC_TRANSACTION_ERROR,
         "a %s of %" PRIu64 " bytes at %#" PRIx64 " under descriptor %u of node %u failed with %s",
         type_name(*post), post->length, post->remote_addr, handle.index(), raw(request.endpoint->target),
         text.data());
}

[[gnu::cold, gnu::noinline]] void tell_checker(const gni_cq& queue, uint64_t entry) {
  if (queue.is_library) return;
  if (cq_entry::is_arrival(entry))
    return port::note(GNISIM_NOTE_TAKE_EVENT, raw(queue.id), cq_entry::Data::get(entry));
  Request* request = queue.requests.find(cq_entry::Tid::get(entry));
  if (cq_entry::kind_of(entry) != cq_entry::Kind::post || request == nullptr || request->operation == 0)
    return;
  // The local event comes first.
  const bool is_local = (request->events & GNI_CQMODE_LOCAL_EVENT) != 0 && !request->has_had_entry;
  request->has_had_entry = true;
  queue.port->retire_operation(request->operation, is_local);
}

// On Aries only a read of the queue moves the NIC's own bookkeeping on, which a post may be waiting for.
[[gnu::cold, gnu::noinline]] void count_vain_test(gni_cq& queue) {
  constexpr uint32_t tests_of_a_loop = 3;
  if (queue.port->chip() == Chip::aries && queue.awaits_source_entries() &&
      ++queue.vain_tests == tests_of_a_loop)
    queue.port->report(Misuse::queue_only_tested,
                       "a send queue is tested again and again without being read, which may hang on Aries");
}

const char* awaited_on(const gni_cq& queue) {
  if (queue.awaits_source_entries()) return "the completion of a post";
  return queue.endpoints == 0 ? "a remote event" : "a completion, with no post in flight";
}

gni_return_t get_event(gni_cq& queue, gni_cq_entry_t* event) {
  if (queue.has_dla_event.load(std::memory_order_relaxed)) [[unlikely]]
    queue.has_dla_event = false;
  // An overrun is reported once for each time that the program drains the queue, since libfabric allows
  // nothing else.
  if (queue.ring.has_overrun() && !queue.draining.load(std::memory_order_relaxed)) [[unlikely]] {
    queue.ring.clear_overrun();
    queue.draining.store(true, std::memory_order_relaxed);
    *event =
        cq_entry::make(queue.port->chip(), arrival_status(queue.port->chip()), 0) | cq_entry::Overrun::of(1);
    return GNI_RC_ERROR_RESOURCE;
  }
  gni_cq_entry_t entry = take_entry(queue);
  if (entry == 0) {
    queue.draining.store(false, std::memory_order_relaxed);
    queue.vain_tests.store(0, std::memory_order_relaxed);
    return GNI_RC_NOT_DONE;
  }
  port::end_relaxing();
  const bool failed = cq_entry::StatusCode::get(entry) != 0;
  if (cq_entry::kind_of(entry) != cq_entry::Kind::post && !cq_entry::is_arrival(entry)) {
    const auto tid = static_cast<uint32_t>(cq_entry::Tid::get(entry));
    if (const Request* request = queue.requests.find(tid)) {
      if (failed) explain_failure("GNI_CqGetEvent", entry, *request);
      close_request(queue, tid, *request);
    }
  }
  if (queue.port->is_checking()) [[unlikely]]
    port::without_cancel([&] { tell_checker(queue, entry); });
  if (queue.handler != nullptr) queue.handler(&entry, queue.context);
  *event = entry;
  return failed ? GNI_RC_TRANSACTION_ERROR : GNI_RC_SUCCESS;
}

// Waits until one of the queues has an entry or an overrun, and says which.
gni_return_t monitor(const char* call, gni_cq_handle_t* queues, uint32_t count, Clock::time_point deadline,
                     uint32_t* which) {
  if (queues == nullptr || count == 0) return reject(call, GNI_RC_INVALID_PARAM, "no queues are given");
  for (uint32_t index = 0; index < count; ++index) {
    if (!is_live(queues[index])) return reject_handle(call, "a queue", queues[index]);
    if (!queues[index]->is_blocking())
      return reject(call, GNI_RC_ERROR_RESOURCE, "only a queue made with GNI_CQ_BLOCKING can be waited on");
  }
  gni_return_t result = GNI_RC_SUCCESS;
  const auto ready = [&] {
    for (uint32_t index = 0; index < count; ++index) {
      // Another thread may destroy a queue under a waiter.
      if (!is_live(queues[index])) result = GNI_RC_INVALID_PARAM;
      if (result != GNI_RC_SUCCESS || queues[index]->has_entry_or_overrun()) {
        *which = index;
        return true;
      }
      queues[index]->draining.store(false, std::memory_order_relaxed);
    }
    return false;
  };
  const auto watch = [&] {
    for (uint32_t index = 0; index < count; ++index) queues[index]->ring.watch(QueueHeader::sleeper);
  };
  switch (port::wait_for_bell(*queues[0]->port,
                              count == 1 ? awaited_on(*queues[0]) : "an event on any of its queues", deadline,
                              ready, watch)) {
    case port::Waited::ready: return result;
    case port::Waited::timeout: return GNI_RC_TIMEOUT;
    case port::Waited::interrupted: break;
  }
  return GNI_RC_INVALID_STATE;
}

gni_return_t wait_event(const char* call, gni_cq_handle_t* queues, uint32_t count, uint64_t timeout,
                        gni_cq_entry_t* event, uint32_t* which) {
  const auto deadline = port::deadline_after(timeout);
  for (;;) {
    gni_return_t result = monitor(call, queues, count, deadline, which);
    if (result == GNI_RC_SUCCESS) result = get_event(*queues[*which], event);
    if (result != GNI_RC_NOT_DONE && result != GNI_RC_INVALID_STATE) return result;
  }
}

// Aries tells of its deadlock avoidance by events that the library keeps to itself. They come of FMA traffic,
// and wake a monitor with its first queue.
bool is_woken_by_dla(gni_cq_handle_t* queues, uint32_t count) {
  constexpr uint64_t monitors_per_event = 8;
  if (queues == nullptr || count == 0 || !is_live(queues[0]) || !queues[0]->is_blocking()) return false;
  gni_cq& first = *queues[0];
  const std::optional<uint64_t>& seed = first.port->job().chaos_seed;
  if (!seed || first.is_library || first.port->chip() != Chip::aries) return false;
  const uint32_t launches = first.nic->statistics.fma_launches;
  if (first.nic->launches_drawn.exchange(launches) != launches &&
      Dice(*seed).about("dla").about(raw(first.port->pe())).about(launches).below(monitors_per_event) == 0)
    first.has_dla_event = true;
  return first.has_dla_event;
}

// Tells whether a wait would sleep on a queue whose interrupts are masked, and which could therefore never
// end it.
bool would_sleep_masked(gni_cq_handle_t* queues, uint32_t count) {
  bool masked = false;
  for (uint32_t index = 0; queues != nullptr && index < count; ++index) {
    if (!is_live(queues[index]) || queues[index]->has_entry_or_overrun()) return false;
    masked |= queues[index]->interrupt_masks.load() != 0;
  }
  return masked;
}

}  // namespace

gni_return_t GNI_CqCreate(gni_nic_handle_t nic_hndl, uint32_t entry_count, uint32_t /*delay_count*/,
                          gni_cq_mode_t mode, void (*handler)(gni_cq_entry_t*, void*), void* context,
                          gni_cq_handle_t* cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(cq_hndl);
  if (entry_count == 0) return reject(__func__, GNI_RC_INVALID_PARAM, "entry_count is 0");
  if (GNI_CQ_IS_INVALID_EMULATED(mode))
    return reject(__func__, GNI_RC_INVALID_PARAM, "a queue cannot be both blocking and emulated");
  return guarded(__func__, [&] {
    Port& port = *nic_hndl->port;
    auto queue = Pool<gni_cq>::create();
    const uint32_t slots = nic_hndl->has_mode(GNI_CDM_MODE_DUAL_EVENTS) ? (entry_count + 1) / 2 : entry_count;
    queue->requests.reserve(slots);
    // An unmanaged queue keeps no entries.
    const uint32_t entries = (mode & GNI_CQ_UNMANAGED) != 0 ? 0 : std::max(entry_count, queue_entries_min);
    queue->is_library = port::this_thread.operation.library != 0;
    const auto created = port.ask(protocol::CreateQueue{nic_hndl->domain, entries, queue->is_library});
    queue->nic = nic_hndl;
    queue->port = &port;
    queue->id = created.id;
    queue->mode = mode;
    queue->may_be_watched = queue->is_blocking();
    queue->handler = handler;
    queue->context = context;
    queue->ring = EventQueue(port.fabric(), {created.offset, created.id, created.capacity}, port.slot());
    *cq_hndl = nic_hndl->keep(std::move(queue));
  });
}

gni_return_t GNI_CqDestroy(gni_cq_handle_t cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  if (const uint32_t users = cq_hndl->endpoints; users != 0)
    return reject(__func__, GNI_RC_ERROR_RESOURCE, "%u endpoints still use the queue; destroy them first",
                  users);
  return guarded(__func__, [&] {
    cq_hndl->port->ask(protocol::DestroyQueue{cq_hndl->id});
    cq_hndl->nic->destroy(cq_hndl);
  });
}

gni_return_t GNI_CqGetEvent(gni_cq_handle_t cq_hndl, gni_cq_entry_t* event_data) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  GNISIM_REQUIRE(event_data);
  const gni_return_t result = get_event(*cq_hndl, event_data);
  if (result == GNI_RC_NOT_DONE)
    port::relax(*cq_hndl->port, {awaited_on(*cq_hndl)}, cq_hndl->awaits_source_entries());
  return result;
}

gni_return_t GNI_CqTestEvent(gni_cq_handle_t cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  if (cq_hndl->ring.has_overrun()) return GNI_RC_ERROR_RESOURCE;
  if (cq_hndl->ring.has_entry()) return GNI_RC_SUCCESS;
  cq_hndl->draining.store(false, std::memory_order_relaxed);
  if (cq_hndl->port->is_checking()) port::without_cancel([&] { count_vain_test(*cq_hndl); });
  port::relax(*cq_hndl->port, {awaited_on(*cq_hndl)}, cq_hndl->awaits_source_entries());
  return GNI_RC_NOT_DONE;
}

gni_return_t GNI_CqWaitEvent(gni_cq_handle_t cq_hndl, uint64_t timeout, gni_cq_entry_t* event_data) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(event_data);
  uint32_t which = 0;
  return wait_event(__func__, &cq_hndl, 1, timeout, event_data, &which);
}

gni_return_t GNI_CqVectorWaitEvent(gni_cq_handle_t* cq_hndls, uint32_t num_cqs, uint64_t timeout,
                                   gni_cq_entry_t* event_data, uint32_t* which) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(event_data);
  GNISIM_REQUIRE(which);
  if (would_sleep_masked(cq_hndls, num_cqs)) return GNI_RC_NOT_DONE;
  return wait_event(__func__, cq_hndls, num_cqs, timeout, event_data, which);
}

gni_return_t GNI_CqVectorMonitor(gni_cq_handle_t* cq_hndls, uint32_t num_cqs, uint64_t timeout,
                                 uint32_t* which) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(which);
  if (would_sleep_masked(cq_hndls, num_cqs)) return GNI_RC_NOT_DONE;
  if (is_woken_by_dla(cq_hndls, num_cqs)) {
    *which = 0;
    return GNI_RC_SUCCESS;
  }
  return monitor(__func__, cq_hndls, num_cqs, port::deadline_after(timeout), which);
}

gni_return_t GNI_CqInterruptMask(gni_cq_handle_t cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  if (!cq_hndl->is_blocking())
    return reject(__func__, GNI_RC_INVALID_PARAM, "only a blocking queue has interrupts");
  ++cq_hndl->interrupt_masks;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_CqInterruptUnmask(gni_cq_handle_t cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  if (!cq_hndl->is_blocking())
    return reject(__func__, GNI_RC_INVALID_PARAM, "only a blocking queue has interrupts");
  if (cq_hndl->interrupt_masks == 0) return GNI_RC_NOT_DONE;
  --cq_hndl->interrupt_masks;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetCompleted(gni_cq_handle_t cq_hndl, gni_cq_entry_t event_data,
                              gni_post_descriptor_t** post_descr) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  GNISIM_REQUIRE(post_descr);
  const auto tid = static_cast<uint32_t>(cq_entry::Tid::get(event_data));
  const bool is_of_post = cq_entry::Source::get(event_data) != 0 &&
                          cq_entry::kind_of(event_data) == cq_entry::Kind::post &&
                          !cq_entry::is_arrival(event_data);
  Request* request = is_of_post ? cq_hndl->requests.find(tid) : nullptr;
  *post_descr = request != nullptr ? request->descriptor : nullptr;
  if (*post_descr == nullptr)
    return reject(__func__, GNI_RC_DESCRIPTOR_ERROR,
                  "the entry %#" PRIx64 " belongs to no outstanding post of this queue", event_data);

  const gni_return_t result =
      cq_entry::StatusCode::get(event_data) == 0 ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR;
  // A runtime explains the failure in its own terms.
  if (result != GNI_RC_SUCCESS && !cq_hndl->is_library) explain_failure(__func__, event_data, *request);
  // The local event, which is the lower bit, comes first.
  const auto left = static_cast<uint16_t>(request->events_left & (request->events_left - 1));
  request->descriptor->status = result;
  request->descriptor->cq_mode_complete = request->events & ~left;
  if (left == 0) {
    close_request(*cq_hndl, tid, *request);
  } else {
    request->events_left = left;
  }
  port::skip_own_work();
  return result;
}

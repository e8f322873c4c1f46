#include "ugni/transfer.hpp"

#include <unordered_map>
#include <vector>

#include "nic_sim/port/costs.hpp"

namespace gnisim::ugni {
namespace {

// From this size the daemon drives a BTE transfer, so that the post returns at once.
constexpr uint64_t overlap_bytes_min = uint64_t{512} << 10;

bool is_for_daemon(const Transaction& transaction) {
  return transaction.action == Action::reduce ||
         (transaction.unit == Unit::bte && transaction.length >= overlap_bytes_min);
}

uint8_t traits_of(uint16_t cq_mode) {
  constexpr auto traits = std::to_array<std::pair<uint16_t, Descriptor::Trait>>({
      {GNI_CQMODE_LOCAL_EVENT, Descriptor::local_event},
      {GNISIM_CQMODE_BLOCKING, Descriptor::blocking},
      {GNISIM_CQMODE_ALL_OR_NOTHING, Descriptor::all_or_nothing},
      {GNISIM_CQMODE_REPAIR, Descriptor::repair},
      {GNISIM_CQMODE_SIGNAL, Descriptor::signal},
      {GNISIM_CQMODE_BUFFERED, Descriptor::buffered},
  });
  uint8_t all = 0;
  for (const auto& [mode, trait] : traits) all |= (cq_mode & mode) != 0 ? trait : 0;
  return all;
}

// Under --check this reports a descriptor that is posted again too early. It gives the id of the operation,
// which the program's taking of the post's entries retires.
[[gnu::cold]] uint64_t watch_post(gni_cq& queue, uint32_t tid, const gni_post_descriptor_t& descriptor) {
  struct Posted {
    gni_cq* queue;
    uint32_t tid;
    uint64_t operation;
    SiteId site;
  };
  static std::mutex mutex;
  static auto& last_posts = *new std::unordered_map<const gni_post_descriptor_t*, Posted>;

  Port& port = *queue.port;
  warn_if_shared(queue);
  Request& request = *queue.requests.find(tid);
  request.operation = port.new_operation_id();
  const std::lock_guard lock(mutex);
  const Posted last =
      std::exchange(last_posts[&descriptor], {&queue, tid, request.operation, port.current_site()});
  if (const Request* open = is_live(last.queue) ? last.queue->requests.find(last.tid) : nullptr;
      open != nullptr && open->operation == last.operation) {
    std::array<char, 100> text{};
    snprintf(text.data(), text.size(), "the descriptor at %p is posted again before its completion",
             static_cast<const void*>(&descriptor));
    port.report(Misuse::descriptor_reused, text.data(), last.site);
  }
  return request.operation;
}

[[gnu::noinline]] gni_return_t submit(const char* call, Port& port, Descriptor& completion,
                                      std::span<const Transaction> transactions, const uint64_t* offsets) {
  return guarded(call, [&] {
    std::vector<Descriptor> several(transactions.size() > 1 ? transactions.size() : 0, completion);
    const std::span<Descriptor> descriptors = several.empty() ? std::span(&completion, 1) : several;
    for (size_t index = 0; index < transactions.size(); ++index)
      descriptors[index].transaction = transactions[index];
    port.submit(descriptors, offsets);
  });
}

gni_return_t drive_now(const char* call, Port& port, const gni_post_descriptor_t& descriptor,
                       const Transaction& transaction, const uint64_t* offsets) {
  if (transaction.action == Action::reduce) return GNI_RC_NOT_DONE;
  if (!port.is_checking() || port::this_thread.operation.library != 0) {
    bool remote_overrun = false;
    return drive(port, transaction, offsets, remote_overrun) ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE;
  }
  // The program hears of such a post's end only later, and until then its buffer is watched.
  if ((descriptor.cq_mode & GNISIM_CQMODE_LATE_FENCE) != 0) return GNI_RC_NOT_DONE;
  return guarded(call,
                 [&] { return port.drive_checked(transaction, offsets) ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE; });
}

}  // namespace

gni_return_t reject_range(const char* call, const char* end, MemoryHandle handle, uint64_t address,
                          uint64_t bytes) {
  if (handle.second() == 0)
    return reject(call, GNI_RC_INVALID_PARAM, "the %s memory handle was never filled in", end);
  if (bytes == 0 || handle.covers(Address{address}, bytes))
    return reject(call, GNI_RC_INVALID_PARAM, "the %s memory handle fails its checksum", end);
  return reject_misuse(Misuse::bounds, call, GNI_RC_INVALID_PARAM,
                       "%" PRIu64 " bytes at %#" PRIx64 " lie outside the %s handle's %" PRIu64
                       " bytes at %#" PRIx64,
                       bytes, address, end, handle.length(), raw(handle.base()));
}

gni_return_t reject_endpoint(const char* call, const gni_ep* endpoint) {
  if (!is_live(endpoint)) return reject_handle(call, "ep_hndl", endpoint);
  if (!endpoint->bound)
    return reject(call, GNI_RC_INVALID_PARAM, "the endpoint is not bound; call GNI_EpBind first");
  return reject(call, GNI_RC_INVALID_STATE, "the domain is checkpointed; call GNI_CdmResume first");
}

gni_return_t launch(const char* call, gni_ep& endpoint, gni_cq* queue, gni_post_descriptor_t& descriptor,
                    std::span<const Transaction> transactions, const uint64_t* offsets) {
  gni_nic& nic = *endpoint.nic;
  Port& port = *nic.port;
  bool remote_overrun = false;
  if ((descriptor.cq_mode & GNISIM_CQMODE_NOW) != 0) {
    if (transactions.size() != 1)
      return reject(call, GNI_RC_INVALID_PARAM, "a chain cannot have GNISIM_CQMODE_NOW");
    return drive_now(call, port, descriptor, transactions[0], offsets);
  }

  const auto events = static_cast<uint16_t>(descriptor.cq_mode & GNI_CQMODE_DUAL_EVENTS);
  const auto event_count = static_cast<uint8_t>(std::popcount(events));
  uint64_t body = 0;
  if (events != 0) {
    if (!is_live(queue)) return reject_handle(call, "the source queue", queue);
    if (event_count == 2 && !queue->nic->has_mode(GNI_CDM_MODE_DUAL_EVENTS)) {
      return reject(call, GNI_RC_INVALID_PARAM,
                    "a local and a global event together need a domain with GNI_CDM_MODE_DUAL_EVENTS");
    }
    if (!queue->requests.has_room()) {
      return reject(call, GNI_RC_ERROR_RESOURCE,
                    "all %u request slots of the source queue are taken; complete some posts first",
                    queue->requests.slots());
    }
    body = endpoint.open_request(*queue, &descriptor, events, cq_entry::Kind::post, endpoint.local_event);
  }
  if (transactions[0].unit == Unit::fma)
    count(nic.statistics.fma_launches, static_cast<uint32_t>(transactions.size()));

  const bool follows_in_stream =
      port::this_thread.operation.after != 0 || (descriptor.cq_mode & GNISIM_CQMODE_SIGNAL) != 0;
  while (!follows_in_stream && !transactions.empty() && !is_for_daemon(transactions[0]) &&
         drive(port, transactions[0], offsets, remote_overrun))
    transactions = transactions.subspan(1);
  if (transactions.empty()) {
    const uint64_t entry = cq_entry::make(port.chip(), success_status(port.chip()), body);
    if (event_count == 2) queue->add_source_entry(entry);
    if (event_count != 0)
      queue->add_source_entry(entry | cq_entry::RemoteOverrun::of(remote_overrun ? 1 : 0));
    port::skip_own_work();
    return GNI_RC_SUCCESS;
  }
  Descriptor completion;
  completion.domain = nic.domain;
  if ((descriptor.cq_mode & GNISIM_CQMODE_RESEND) != 0) completion.retransmits = GNISIM_TRIES_MAX - 1;
  if (events != 0) {
    completion.source_events = event_count;
    completion.queue = queue->id;
    completion.source_event = body;
    count(queue->source_entries_due, event_count);
    if (remote_overrun) {
      queue->has_deferred_overruns = true;
      queue->requests.find(cq_entry::Tid::get(body))->entries_until_overrun = event_count;
    }
    if (port.is_checking() && port::this_thread.operation.id == 0)
      completion.operation.id =
          watch_post(*queue, static_cast<uint32_t>(cq_entry::Tid::get(body)), descriptor);
  }
  completion.traits = traits_of(descriptor.cq_mode);
  return submit(call, port, completion, transactions, offsets);
}

}  // namespace gnisim::ugni

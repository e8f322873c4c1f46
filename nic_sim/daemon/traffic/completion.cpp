#include "nic_sim/daemon/traffic/completion.hpp"

#include "nic_sim/daemon/traffic/error_events.hpp"

namespace gnisim::daemon {
namespace {

// If there are two, the first is the local event. That succeeds, but for a runtime's post: its wait may end
// with that event, and must not miss a failure that is known already.
void push_source_entries(const Process& process, const Descriptor& last, int count,
                         const Transfer::Result& result) {
  const auto owned = process.queues.find(last.queue);
  if (owned == process.queues.end() || count == 0) return;
  const Chip chip = process.protection_domain().chip();
  const CompletionQueue& queue = *owned->second.queue;
  const uint64_t success = cq_entry::make(chip, success_status(chip), last.source_event);
  const uint64_t outcome =
      result.status.ok() ? success : cq_entry::make(chip, result.status, last.source_event);
  if (count == 2) queue.push(last.has(Descriptor::marked) ? outcome : success);
  queue.push(outcome | cq_entry::RemoteOverrun::of(result.remote_overrun ? 1 : 0));
}

}  // namespace

void send_local_event(const Transfer& transfer) {
  push_source_entries(transfer.process, transfer.descriptor, 1, {});
}

void complete(JobTraffic& traffic, const Transfer& transfer, Chain* chain) {
  Process& process = transfer.process;
  const Status status = transfer.result.status;

  if (!status.ok()) report_error(traffic, transfer);
  if (chain == nullptr) {
    push_source_entries(process, transfer.descriptor,
                        transfer.descriptor.source_events - (transfer.source.is_released ? 1 : 0),
                        transfer.result);
  } else {
    if (chain->result.status.ok()) chain->result.status = status;
    chain->result.remote_overrun |= transfer.result.remote_overrun;
    if (--chain->unfinished == 0)
      push_source_entries(process, chain->descriptor, chain->descriptor.source_events, chain->result);
  }
  // The lane is freed last, so that the entry of a later post which the poster drives cannot come before
  // ours.
  process.page().lane_completions.count(transfer.transaction());
  if (traffic.events.has_subscribers())
    traffic.events.publish(event::Completed{
        transfer.id, status.ok() ? "" : describe(process.protection_domain().chip(), status)});
}

}  // namespace gnisim::daemon

#include "nic_sim/port/wait_log.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "nic_sim/port/turns.hpp"

namespace gnisim::port {
namespace {

// Null unless the daemon wants waits.
WaitSlot* logged_slot() {
  Port* port = Port::if_open();
  if (port == nullptr || !port->page().wants(ProcessPage::wait_notes)) return nullptr;
  if (this_thread.wait == nullptr) without_cancel([&] { port->claim_hazard(); });
  return this_thread.wait;
}

[[gnu::noinline]] SiteId find_site(const void* instruction) try {
  return instruction != nullptr ? Port::if_open()->site_of_instruction(instruction)
                                : Port::if_open()->site_of_call();
} catch (const std::exception&) {
  return {};
}

}  // namespace

void log_wait_begin(WaitKind kind, const void* instruction) {
  WaitSlot* slot = logged_slot();
  if (slot == nullptr) return;
  log_end_of_polls();
  const int64_t now = stamp_of(model_now());
  without_cancel([&] { slot->site = find_site(instruction); });
  slot->kind = kind;
  slot->begun_ns = slot->last_look_ns = now;
}

void log_wait_end(const LastArrival* last) {
  const bool are_polls = std::exchange(this_thread.has_open_polls, false);
  WaitSlot* slot = logged_slot();
  if (slot == nullptr || slot->begun_ns == 0) return;
  Port& port = *Port::if_open();
  WaitNote note{.begun_ns = slot->begun_ns,
                .ended_ns = are_polls ? slot->last_look_ns.load() : stamp_of(model_now()),
                .thread = static_cast<uint16_t>(slot - port.page().waits.data()),
                .kind = slot->kind};
  if (last != nullptr && last->time_ns >= note.begun_ns) {
    note.caused_ns = last->time_ns;
    note.awaited = last->pe;
  }
  if (note.ended_ns != note.begun_ns)
    without_cancel(
        [&] { port.send_record(Descriptor::Kind::waited, slot->site, std::as_bytes(std::span(&note, 1))); });
  slot->begun_ns = 0;
}

void log_watching() {
  WaitSlot* slot = this_thread.wait_depth != 0 ? logged_slot() : nullptr;
  if (slot != nullptr && slot->kind == WaitKind::call) slot->kind = WaitKind::watch;
}

void log_arrival(LastArrival& last) {
  if (logged_slot() == nullptr) return;
  last.pe = Port::if_open()->pe();
  last.time_ns = stamp_of(model_now());
}

void log_poll_begin() {
  // With more than this between two polls the program has worked. A simulation without timing cannot tell.
  constexpr std::chrono::microseconds longest_gap{10};
  WaitSlot* slot = this_thread.wait_depth == 0 ? logged_slot() : nullptr;
  if (slot == nullptr) return;
  const Duration gap(stamp_of(model_now()) - slot->last_look_ns);
  const bool has_worked = is_simulated() ? this_thread.empty_polls == 0 : gap > longest_gap;
  if (this_thread.has_open_polls && !has_worked) return;
  log_wait_begin(WaitKind::polls);
  this_thread.has_open_polls = true;
}

void log_poll_end() {
  if (this_thread.has_open_polls) this_thread.wait->last_look_ns = stamp_of(model_now());
}

void log_exit() {
  log_end_of_polls();
  if (logged_slot() != nullptr)
    without_cancel([] { Port::if_open()->send_record(Descriptor::Kind::exit, {}, {}); });
}

[[gnu::noinline]] void Port::send_record(Descriptor::Kind kind, SiteId site,
                                         std::span<const std::byte> payload) {
  Descriptor record;
  record.kind = kind;
  record.site = site;
  record.payload_bytes = static_cast<uint32_t>(payload.size());
  const std::lock_guard lock(ring_mutex_);
  std::copy(payload.begin(), payload.end(), append(record));
  // Under a simulation a doorbell would tell of a post out of turn.
  is_simulated() ? ring_.publish() : publish();
}

}  // namespace gnisim::port

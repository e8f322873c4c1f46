#include "nic_sim/port/check_notes.hpp"

#include <sched.h>

#include <algorithm>
#include <cstring>

#include "nic_sim/host/check_hooks.h"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/drive.hpp"
#include "nic_sim/port/executable.hpp"
#include "nic_sim/port/loop_proof.hpp"
#include "nic_sim/port/wait.hpp"

namespace gnisim::port {
namespace {

// A longer transfer could lose the turn before the checker has heard of it.
constexpr uint64_t driven_bytes_max = uint64_t{1} << 20;

bool may_reach_peers(const gnisim_note& note) {
  if (note.kind == GNISIM_NOTE_ATOMIC_STORE) return (note.flags & GNISIM_NOTE_EXPOSED) != 0;
  const bool releases = note.kind == GNISIM_NOTE_RELEASE || note.kind == GNISIM_NOTE_SEND ||
                        note.kind == GNISIM_NOTE_GO_BLIND || note.kind == GNISIM_NOTE_ALL_ARRIVED;
  return releases && (note.flags & (GNISIM_NOTE_AMONG_THREADS | GNISIM_NOTE_READ_LATER)) == 0;
}

uint32_t site_of_access() try {
  return raw(Port::if_open()->site_of_stack());
} catch (const std::exception&) {
  return 0;
}

void count_poll() {
  if (!is_simulated()) return;
  count_computation();
  count_loop_step(nullptr);
  count_empty_poll();
}

constexpr gnisim_checker checker_hooks = {
    .send =
        [](const gnisim_note* notes, size_t count) {
          Port::if_open()->send_notes({notes, count});
        },
    .note = send_note,
    .site = site_of_access,
    .count_poll = count_poll,
    .turn = own_turn,
    .yield = [] { is_simulated() ? yield_to_siblings() : static_cast<void>(sched_yield()); },
    .switch_thread =
        [](uint32_t number) {
          const uint32_t former = thread_number();
          this_thread.check.number = number;
          return former;
        },
    .is_own_code = is_own_code,
};

}  // namespace

void join_checker(Port& port) {
  if (!port.is_checking()) return;
  const Executable executable = Executable::own();
  const auto* headers = static_cast<const void*>(executable.headers.data());
  protocol::NoteProgram program{Sight::none, locate_code(headers).module, executable.bias};
  if (gnisim_rma_join != nullptr)
    program.sight = gnisim_rma_join(&checker_hooks) ? Sight::partial : Sight::full;
  program.is_blind = gnisim_mpi_edges_join != nullptr ? gnisim_mpi_edges_join(&checker_hooks) : has_mpi();
  port.ask(program);
}

void leave_checker_to_parent() {
  if (gnisim_rma_join != nullptr) gnisim_rma_join(nullptr);
  if (gnisim_mpi_edges_join != nullptr) gnisim_mpi_edges_join(nullptr);
}

void flush_accesses() {
  if (gnisim_rma_flush != nullptr) gnisim_rma_flush();
}

void watch_accesses(Address start, uint64_t bytes, bool is_exposed) {
  if (gnisim_rma_watch != nullptr) gnisim_rma_watch(raw(start), bytes, is_exposed);
}

uint32_t thread_number() {
  static std::atomic<uint32_t> last{0};
  if (this_thread.check.number == 0) this_thread.check.number = ++last;
  return this_thread.check.number;
}

[[gnu::noinline]] void send_note(int kind, uint64_t subject, uint64_t amount, int flags) try {
  Port* port = Port::if_open();
  const bool is_edge = kind >= GNISIM_NOTE_RELEASE && kind <= GNISIM_NOTE_TAKE_EVENT;
  // The threads of a runtime do synchronise in its own calls, whatever it promises between PEs.
  if (port == nullptr ||
      (is_edge && this_thread.check.internal_depth != 0 && (flags & GNISIM_NOTE_AMONG_THREADS) == 0))
    return;
  flush_accesses();
  const bool is_named = kind <= GNISIM_NOTE_ATOMIC_STORE || kind == GNISIM_NOTE_RELEASE ||
                        kind == GNISIM_NOTE_SEND || kind == GNISIM_NOTE_RELEASE_MESSAGE ||
                        kind == GNISIM_NOTE_GO_BLIND;
  const gnisim_note note{static_cast<uint16_t>(kind), static_cast<uint16_t>(flags),
                         is_named ? raw(port->site_of_call()) : 0, subject, amount};
  port->send_notes({&note, 1});
} catch (const std::exception& error) {
  say("cannot tell the checker of a call: %s", error.what());
}

void Port::send_notes(std::span<const gnisim_note> notes) {
  const NoCancel no_cancel;
  const bool has_turn = is_simulated() && hold_turn();
  Descriptor record;
  record.kind = Descriptor::Kind::notes;
  record.thread = thread_number();
  record.payload_bytes = static_cast<uint32_t>(notes.size_bytes());
  std::unique_lock lock(ring_mutex_);
  std::memcpy(append(record), notes.data(), notes.size_bytes());
  const bool must_wait = !has_turn && std::any_of(notes.begin(), notes.end(), may_reach_peers);
  const uint64_t tail = publish();
  lock.unlock();
  if (must_wait) poll_until([&] { return page_->ring_head.load(std::memory_order_acquire) >= tail; });
  leave_out_own_stores();
}

bool Port::drive_checked(const Transaction& transaction, const uint64_t* offsets) {
  constexpr uint64_t record_bytes_max = sizeof(Descriptor) + pieces_max * sizeof(uint64_t);
  constexpr uint8_t signals = Transaction::remote_event | Transaction::response_flag;
  if (!is_simulated() || this != if_open() || (transaction.flags & signals) != 0 ||
      transaction.payload_bytes() > driven_bytes_max || transaction.local_region != whole_process)
    return false;
  const NoCancel no_cancel;
  flush_accesses();
  Descriptor record;
  record.kind = Descriptor::Kind::driven;
  record.traits = Descriptor::marked | (this_thread.check.internal_depth != 0 ? Descriptor::unchecked : 0);
  record.site = current_site();
  record.thread = thread_number();
  record.transaction = transaction;
  // No other PE may see the data before the record is in the ring, so the turn must not end in between.
  std::unique_lock lock(ring_mutex_);
  poll_until([&] { return ring_.has_room_for(record_bytes_max); });
  if (!hold_turn() || drive<Effort::full>(transaction, offsets) == Driven::for_daemon) return false;
  if (transaction.pieces == 0 && transaction.length <= sizeof record.digest &&
      (transaction.action == Action::put || transaction.writes_local()))
    std::memcpy(&record.digest, pointer_to(Address{transaction.local_offset}), transaction.length);
  std::byte* behind = append(record);
  if (offsets != nullptr) std::memcpy(behind, offsets, offsets_bytes(record));
  publish();
  leave_out_own_stores();
  return true;
}

}  // namespace gnisim::port

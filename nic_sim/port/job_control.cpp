#include "nic_sim/port/job_control.hpp"

#include <algorithm>
#include <cstdio>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/crash.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/wait.hpp"

namespace gnisim::port {

PeRange pes_on_node(const Port& port) {
  const auto& nodes = port.job().node_of_pe;
  const auto first = std::find(nodes.begin(), nodes.end(), port.address());
  return {static_cast<uint32_t>(first - nodes.begin()),
          static_cast<uint32_t>(std::count(first, nodes.end(), port.address()))};
}

bool has_ended(const Port& port, Pe pe) {
  return raw(pe) < port.job().node_of_pe.size() && port.board().ended[raw(pe)].load() != 0;
}

bool take_barrier_seat(const Port& port) {
  std::atomic<uint32_t>& seat = port.board().barrier_seats.at(raw(port.pe()));
  uint32_t holder = seat.load();
  return holder == port.token() || ((holder == 0 || !port.fabric().lives(holder)) &&
                                    seat.compare_exchange_strong(holder, port.token()));
}

void leave_barrier_seat(const Port& port) {
  uint32_t own = port.token();
  port.board().barrier_seats.at(raw(port.pe())).compare_exchange_strong(own, 0);
}

[[gnu::noinline]] void require_barrier_seat(const Port& port, const char* call) {
  if (port.job().node_of_pe.size() == 1 || take_barrier_seat(port)) return;
  throw protocol::Refusal(Code::invalid_state,
                          std::string(call) +
                              ": a second process of this PE has entered the barrier, where only one can "
                              "count; start it with gnisim run, or after the first has finalized PMI");
}

void barrier(Port& port, bool node_only, const char* call, void (*meanwhile)(void*), void* context) {
  if (is_simulated()) count_call();
  note_progress();
  Board& board = port.board();
  const PeRange members =
      node_only ? pes_on_node(port) : PeRange{0, static_cast<uint32_t>(port.job().node_of_pe.size())};
  Barrier& shared = node_only ? board.node_barriers.at(members.first) : board.job_barrier;
  const uint32_t generation = shared.generation.load();
  // Nobody can come to the next barrier but one before all have left this one.
  const uint64_t object = name_for("barrier", node_only ? members.first + 1 : 0, generation % 2);
  // The daemon may stop reading the ring of a process that has much in flight.
  const bool is_read_by_last = port.is_checking() && !node_only && !is_simulated();
  const bool is_read_later = is_read_by_last && !port.page().has_any_in_flight();
  note(GNISIM_NOTE_RELEASE, object, 0, GNISIM_NOTE_COLLECTIVE | (is_read_later ? GNISIM_NOTE_READ_LATER : 0));
  const bool spans_hosts = !node_only && port.job().spans_hosts();
  if (shared.arrived.fetch_add(1) + 1 == (spans_hosts ? port.job().pes_on_host : members.count)) {
    shared.arrived.store(0);
    if (is_read_by_last) note(GNISIM_NOTE_ALL_ARRIVED, object);
    if (!spans_hosts) log_arrival(shared.last);
    if (!node_only) count_job_barrier(shared.last);
    if (is_simulated()) note_news_for_all();
    if (!spans_hosts) {
      shared.open();
      if (is_simulated()) note_wake();
      return note(GNISIM_NOTE_ACQUIRE, object);
    }
    port.ask(protocol::Arrive{});
  }
  begin_wait(port,
             {node_only ? "the node's barrier" : "the barrier", Pe{members.first}, no_node,
              node_only ? ~uint64_t{1} : ~uint64_t{0}, nullptr, members.count},
             meanwhile == nullptr);
  for (uint32_t round = 0; shared.generation.load() == generation; ++round) {
    if (meanwhile != nullptr) meanwhile(context);
    if (keep_spinning(port, round)) continue;
    for (uint32_t pe = members.first; board.ended_count.load() != 0 && pe < members.first + members.count;
         ++pe) {
      // It may have passed this very barrier and then ended.
      if (has_ended(port, Pe{pe}) && shared.generation.load() == generation) end_stranded(port, call, Pe{pe});
    }
    shared.sleepers.fetch_add(1);
    sleep_on(shared.generation, generation,
             meanwhile != nullptr ? model_now() + std::chrono::microseconds(200) : never,
             meanwhile != nullptr ? 0 : Seat::in_barrier);
    shared.sleepers.fetch_sub(1);
  }
  end_wait(&shared.last);
  note(GNISIM_NOTE_ACQUIRE, object);
}

void end_stranded(Port& port, const char* call, Pe awaited) {
  const bool is_cut_off = raw(awaited) < pes_max && port.board().ended[raw(awaited)] == Board::cut_off;
  std::array<char, 256> reason{};
  snprintf(reason.data(), reason.size(), "%s waits for PE %u, %s", call, raw(awaited),
           is_cut_off ? "whose host is unreachable" : "which has ended");
  say("%s; ending the job", reason.data());
  abort_job(port, EXIT_FAILURE, reason.data());
}

void abort_job(Port& port, int status, const char* reason) {
  std::fflush(nullptr);
  tell_of_repeats();
  tell_of_exit(status, reason);
  try {
    port.ask(protocol::AbortJob{status});
  } catch (const std::exception& error) {
    say("cannot end the other PEs: %s", error.what());
  }
  port.forgo_judgement();
  _exit(status);
}

}  // namespace gnisim::port

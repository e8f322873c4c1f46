#include "nic_sim/port/job_control.hpp"

#include <algorithm>
#include <cstdio>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/crash.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/wait.hpp"

namespace gnisim::port {

namespace {

constexpr std::chrono::microseconds serving_period{200};
constexpr std::chrono::seconds launcher_patience{2};

std::optional<Pe> ended_among(const Port& port, PeRange members) {
  for (uint32_t pe = members.first;
       port.board().ended_count.load() != 0 && pe < members.first + members.count; ++pe) {
    if (ending_of(port, Pe{pe}) != Board::running) return Pe{pe};
  }
  return std::nullopt;
}

std::array<char, 256> describe_stranding(const Port& port, const char* call, Pe awaited) {
  const Board::Ending how = ending_of(port, awaited);
  std::array<char, 256> text{};
  snprintf(text.data(), text.size(), "%s waits for PE %u, %s", call, raw(awaited),
           how == Board::cut_off ? "whose host is unreachable"
                                 : (how == Board::died ? "which has died" : "which has ended"));
  return text;
}

[[gnu::cold, gnu::noinline]] bool fail_barrier(Port& port, const char* call, Pe awaited) {
  if (!port.job().keeps_going) end_stranded(port, call, awaited);
  if (explaining()) say_folded(describe_stranding(port, call, awaited).data() + std::string("; it fails"));
  return false;
}

// Without the head host there is no store, and nobody is left to wait for.
[[gnu::noinline]] bool has_put(Port& port, const std::string& key) try {
  port.ask(protocol::GetValue{key});
  return true;
} catch (const protocol::Refusal& refusal) {
  return refusal.code != Code::no_match;
}

}  // namespace

PeRange pes_on_node(const Port& port) {
  const auto& nodes = port.job().node_of_pe;
  const auto first = std::find(nodes.begin(), nodes.end(), port.address());
  return {static_cast<uint32_t>(first - nodes.begin()),
          static_cast<uint32_t>(std::count(first, nodes.end(), port.address()))};
}

Board::Ending ending_of(const Port& port, Pe pe) {
  return raw(pe) < port.job().node_of_pe.size() ? port.board().ended[raw(pe)].load() : Board::running;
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

bool barrier(Port& port, bool node_only, const char* call, void (*meanwhile)(void*), void* context) {
  if (is_simulated()) count_call();
  note_progress();
  Board& board = port.board();
  const PeRange members =
      node_only ? pes_on_node(port) : PeRange{0, static_cast<uint32_t>(port.job().node_of_pe.size())};
  // PEs that have left a barrier which failed still count as arrived, so nobody may enter another.
  if (const auto gone = port.job().keeps_going ? ended_among(port, members) : std::nullopt)
    return fail_barrier(port, call, *gone);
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
      note(GNISIM_NOTE_ACQUIRE, object);
      return true;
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
    // It may have passed this very barrier and then ended.
    if (const auto gone = ended_among(port, members); gone && shared.generation.load() == generation) {
      fail_barrier(port, call, *gone);
      end_wait();
      return false;
    }
    shared.sleepers.fetch_add(1);
    sleep_on(shared.generation, generation, meanwhile != nullptr ? model_now() + serving_period : never,
             meanwhile != nullptr ? 0 : Seat::in_barrier);
    shared.sleepers.fetch_sub(1);
  }
  end_wait(&shared.last);
  note(GNISIM_NOTE_ACQUIRE, object);
  return true;
}

// It goes through PMI's store, which all hosts share, because a barrier's count is of no use once it has
// failed.
void meet_survivors(Port& port, void (*meanwhile)(void*), void* context) {
  static std::atomic<uint32_t> meetings{0};
  const std::string key = "gnisim survivors " + std::to_string(++meetings) + ' ';
  const uint64_t object = name_for(key.c_str());
  note(GNISIM_NOTE_RELEASE, object, 0, GNISIM_NOTE_COLLECTIVE);
  port.ask(protocol::PutValue{key + std::to_string(raw(port.pe())), ""});
  for (uint32_t pe = 0; pe < port.job().node_of_pe.size(); ++pe) {
    begin_wait(port, {"the end of", Pe{pe}}, meanwhile == nullptr);
    while (ending_of(port, Pe{pe}) == Board::running && !has_put(port, key + std::to_string(pe))) {
      if (meanwhile != nullptr) meanwhile(context);
      sleep_on(port.bell(), port.bell().load(), model_now() + 10 * serving_period);
    }
    end_wait();
  }
  note(GNISIM_NOTE_ACQUIRE, object);
}

void end_stranded(Port& port, const char* call, Pe awaited) {
  const auto reason = describe_stranding(port, call, awaited);
  say("%s; ending the job", reason.data());
  abort_job(port, EXIT_FAILURE, reason.data(), protocol::FailureCause::stranded);
}

void abort_job(Port& port, int status, const char* reason, protocol::FailureCause cause) {
  std::fflush(nullptr);
  tell_of_repeats();
  tell_of_exit(status, reason, cause);
  try {
    port.ask(protocol::AbortJob{status});
  } catch (const std::exception& error) {
    say("cannot end the other PEs: %s", error.what());
  }
  // Status 0 fails no job, so the launcher must end this one before the peers can miss this PE.
  if (status == 0 && !Port::awaits_judgement()) futex_wait(std::atomic<uint32_t>(), 0, launcher_patience);
  port.forgo_judgement();
  _exit(status);
}

}  // namespace gnisim::port

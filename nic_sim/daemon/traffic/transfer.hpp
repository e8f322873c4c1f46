// A transaction in the daemon's hands.
//
// A transfer goes through its stages in order and skips none. Whenever it is not being worked on, it stands
// at exactly one gate, which says what it waits for. Each stage has its own gates, and the three functions
// that change either check that.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/tables/process.hpp"
#include "nic_sim/daemon/traffic/spans.hpp"
#include "nic_sim/faults/fate.hpp"

namespace gnisim::daemon {

// Counts a job's transfers and datagrams, from 1.
enum class TransferId : uint64_t {};

class Transfer {
 public:
  enum class Stage : uint8_t {
    posted,      // Rules may hold it at its initiator.
    travelling,  // The timing model takes it to its target.
    arrived,     // It waits for its turn to land.
    landing,     // Its steps are carried out, or sent to another host.
    sent,        // All steps are under way.
    landed,      // All steps have their outcome, and the initiator has yet to hear of it.
    completed,
  };
  static constexpr std::array<std::string_view, 7> stage_names = {
      "posted", "travelling", "arrived", "landing", "sent", "landed", "completed"};

  enum class Gate : uint8_t {
    none,
    rate,         // Its share of a bandwidth rule, which another host keeps.
    rule,         // A hold of a rule, or of chaos.
    network,      // The timing model.
    predecessor,  // An earlier transfer that it must follow.
    link,         // Room on the link to its target.
    lock,         // A lock on private memory.
    turn,         // Other work, between two slices of a large transfer.
    reply,        // The target's answers to its steps.
  };
  static constexpr std::array<std::string_view, 9> gate_names = {
      "none", "rate", "rule", "network", "predecessor", "link", "lock", "turn", "reply"};

  // The data of a put, where the daemon does not read it from the initiator's memory as it lands.
  struct Source {
    // It lies in the ring at first, and in `copy` once the transfer has to wait.
    std::span<std::byte> payload;
    std::vector<std::byte> copy;
    bool is_kept = false;
    // The local event has gone ahead, so the program may have changed its buffer.
    bool is_released = false;
  };
  struct Steps {
    // They are planned when the first is taken.
    std::optional<std::vector<Span>> spans;
    size_t taken = 0;
    uint32_t unanswered = 0;
    bool has_failed = false;
    // The late part of a delay has had its time.
    bool has_waited = false;
  };
  struct Result {
    Status status;
    bool remote_overrun = false;
  };

  Transfer(TransferId its_id, Process& its_process, const RingReader::Record& record);
  Transfer(const Transfer&) = delete;

  const Transaction& transaction() const { return descriptor.transaction; }
  // Null unless the transaction is indexed.
  const uint64_t* piece_offsets() const { return offsets.empty() ? nullptr : offsets.data(); }
  // The bytes in which a bit can flip, and which take time on the wire.
  uint64_t bytes_carried() const;

  Stage stage() const { return stage_; }
  Gate gate() const { return gate_; }
  void enter_next_stage();
  void stop_at(Gate gate);
  void pass();
  // A barred gate stops the transfer until Scheduler::unbar. Only `rate` can be barred.
  void bar(Gate gate);
  void unbar(Gate gate) { barred_ &= ~(1U << raw(gate)); }
  bool is_barred(Gate gate) const { return (barred_ >> raw(gate) & 1) != 0; }

  // The first failure stands.
  void note_outcome(const engine::Outcome& outcome);

  const TransferId id;
  Process& process;
  const Descriptor descriptor;
  // They are a copy, so that they cannot change between the bounds check and the move.
  const std::vector<uint64_t> offsets;
  // It is left out unless something rules, times or watches the job.
  ModelTime posted;
  faults::Fate fate;
  Source source;
  Steps steps;
  Result result;

 private:
  Stage stage_ = Stage::posted;
  Gate gate_ = Gate::none;
  uint16_t barred_ = 0;
};

// For an outcome that is not done.
inline Cause cause_of(const engine::Outcome& outcome) {
  return outcome.kind == engine::Outcome::Kind::failed ? outcome.cause : Cause::no_page;
}

}  // namespace gnisim::daemon

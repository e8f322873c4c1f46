#include "nic_sim/daemon/traffic/transfer.hpp"

#include <bit>
#include <cstring>

#include "nic_sim/daemon/ensure.hpp"

namespace gnisim::daemon {
namespace {

std::vector<uint64_t> copy_offsets(std::span<const std::byte> bytes) {
  std::vector<uint64_t> offsets(bytes.size() / sizeof(uint64_t));
  if (!bytes.empty()) std::memcpy(offsets.data(), bytes.data(), bytes.size());
  return offsets;
}

bool is_gate_of(Transfer::Stage stage, Transfer::Gate gate) {
  using enum Transfer::Gate;
  switch (stage) {
    case Transfer::Stage::posted: return gate == rate || gate == rule;
    case Transfer::Stage::travelling: return gate == network;
    case Transfer::Stage::arrived: return gate == predecessor;
    case Transfer::Stage::landing:
      return gate == link || gate == lock || gate == turn || gate == rule || gate == reply;
    case Transfer::Stage::sent: return gate == reply;
    case Transfer::Stage::landed: return gate == network || gate == rule || gate == predecessor;
    case Transfer::Stage::completed: break;
  }
  return false;
}

}  // namespace

Transfer::Transfer(TransferId its_id, Process& its_process, const RingReader::Record& record)
    : id(its_id),
      process(its_process),
      descriptor(record.descriptor),
      offsets(copy_offsets(record.offsets)),
      source{record.payload} {}

uint64_t Transfer::bytes_carried() const {
  if (transaction().action == Action::cq_write) return std::bit_width(cq_entry::Data::max) / 8;
  return transaction().action == Action::reduce ? sizeof(Transaction::first) : transaction().program_bytes();
}

void Transfer::enter_next_stage() {
  GNISIM_ENSURE(gate_ == Gate::none && stage_ != Stage::completed);
  stage_ = static_cast<Stage>(raw(stage_) + 1);
}

void Transfer::stop_at(Gate gate) {
  GNISIM_ENSURE(gate_ == Gate::none && is_gate_of(stage_, gate));
  gate_ = gate;
}

void Transfer::pass() {
  GNISIM_ENSURE(gate_ != Gate::none);
  gate_ = Gate::none;
}

void Transfer::bar(Gate gate) {
  GNISIM_ENSURE(stage_ == Stage::posted && gate == Gate::rate);
  barred_ |= 1U << raw(gate);
}

void Transfer::note_outcome(const engine::Outcome& outcome) {
  result.remote_overrun |= outcome.remote_overrun;
  if (outcome.done()) return;
  steps.has_failed = true;
  if (result.status.ok())
    result.status = status_for(process.protection_domain().chip(), cause_of(outcome), outcome.phase);
}

}  // namespace gnisim::daemon

#include "nic_sim/daemon/tables/router.hpp"

#include <algorithm>

#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using engine::Outcome;
using engine::Run;

namespace {

Outcome find_region(const Nic& nic, RegionSlot slot, Phase phase, const Region*& region) {
  region = nic.region(slot);
  if (region != nullptr && !region->suspended) return {};
  return Outcome::failure(is_virtual(slot) ? Cause::stale_virtual_handle : Cause::stale_handle, phase);
}

}  // namespace

void Router::add(Nic& nic) {
  nodes_.resize(std::max<size_t>(nodes_.size(), raw(nic.address()) + 1));
  nodes_[raw(nic.address())] = {&nic};
}

Nic* Router::nic(const ProtectionDomain& domain, NicAddress address) const {
  Nic* found = nic(address);
  return found != nullptr && &found->protection_domain() == &domain ? found : nullptr;
}

std::span<Process* const> Router::processes_on(const Nic& nic) const {
  const Node& node = nodes_.at(raw(nic.address()));
  return node.nic == &nic ? node.processes : std::span<Process* const>();
}

Process* Router::process(const ProtectionDomain& domain, NicAddress node, uint32_t token) const {
  if (nic(domain, node) == nullptr) return nullptr;
  const auto& processes = nodes_[raw(node)].processes;
  const auto found = std::find_if(processes.begin(), processes.end(),
                                  [=](const Process* each) { return each->token == token; });
  return found != processes.end() ? *found : nullptr;
}

Outcome Router::find_target(const ProtectionDomain& domain, const Transaction& transaction,
                            engine::Route& route) const {
  route.chip = domain.chip();
  const Nic* target = nic(transaction.target);
  if (target == nullptr) return Outcome::failure(Cause::no_such_node, Phase::source_request);
  if (&target->protection_domain() != &domain)
    return Outcome::failure(Cause::wrong_ptag, Phase::target_request);
  if (target->is_cut_off()) return Outcome::failure(Cause::unreachable, Phase::source_response);
  const Region* region = nullptr;
  if (const Outcome found = find_region(*target, transaction.remote_region, Phase::target_request, region);
      !found.done())
    return found;
  static constexpr QueuePlace no_queue;
  route.remote = region->window();
  route.queue = region->queue ? &region->queue->place() : &no_queue;
  route.queue_owner = slot_of_token(region->owner->token);
  route.locker = domain.locker();
  return {};
}

const Region* Router::target_region(const ProtectionDomain& domain, const Transaction& transaction) const {
  const Nic* target = nic(domain, transaction.target);
  return target != nullptr ? target->region(transaction.remote_region) : nullptr;
}

Pe Router::target_pe(const Transaction& transaction) const {
  const Nic* target = nic(transaction.target);
  if (target == nullptr) return no_pe;
  return transaction.action == Action::reduce ? target->first_pe()
                                              : target->pe_with_region(transaction.remote_region);
}

Pe Router::pe_of(protocol::Instance instance) const {
  const Nic* holder = nic(instance.nic);
  return holder != nullptr ? holder->pe_with_instance(instance.id) : no_pe;
}

bool is_well_formed(const Transaction& transaction, Chip chip) {
  if (transaction.credential >= credentials_per_job || transaction.unit > last_of(Unit{}) ||
      transaction.order > last_of(Order{}))
    return false;
  const bool moves = transaction.action == Action::put || transaction.action == Action::get;
  if (transaction.pieces != 0 &&
      (!moves || transaction.pieces > pieces_max || transaction.length > piece_bytes_max ||
       transaction.has(Transaction::sync_flag)))
    return false;
  if (transaction.has(Transaction::sync_flag) && transaction.action != Action::put) return false;
  if (transaction.has(Transaction::response_flag) &&
      (transaction.local_region == whole_process || transaction.pieces != 0 || !transaction.writes_local()))
    return false;
  switch (transaction.action) {
    case Action::put:
    case Action::get:
      return transaction.length <= (transaction.unit == Unit::bte ? bte_bytes_max : fma_bytes_max);
    case Action::amo: {
      const AmoCommand command(transaction.command);
      return command.exists_on(chip) && transaction.length == command.bytes() &&
             transaction.remote_offset % command.bytes() == 0;
    }
    case Action::cq_write: return transaction.length == 0;
    case Action::reduce:
      return chip == Chip::aries && is_reduction_command(Reduction::Command::get(transaction.command));
  }
  return false;
}

Outcome find_local_window(const Process& initiator, const Transaction& transaction, engine::Window& window) {
  const Phase phase = transaction.writes_local() ? Phase::source_response : Phase::source_request;
  if (transaction.local_region != whole_process) {
    const Region* region = nullptr;
    const Outcome found = find_region(initiator.nic(), transaction.local_region, phase, region);
    if (found.done()) window = region->window();
    return found;
  }
  const bool needs_memory =
      transaction.writes_local() || (transaction.action == Action::put && transaction.length != 0);
  // The id of a process that has gone may be another's by now.
  if (needs_memory && !initiator.is_attached) return Outcome::failure(Cause::no_page, phase);

  window = {{Address{0}, unlimited, Run::Kind::private_memory},
            nullptr,
            initiator.space->memory(),
            transaction.credential,
            false,
            initiator.space->lock_scope()};
  if (const Run run = initiator.space->pages_at(Address{transaction.local_offset}).run();
      run.kind == Run::Kind::direct && transaction.local_span() <= run.length) {
    // The window is shifted, so that offsets are still the initiator's addresses.
    window.whole = {Address{raw(run.address) - transaction.local_offset}, unlimited, Run::Kind::direct};
  }
  return {};
}

void use_buffer(std::span<std::byte> buffer, Transaction& transaction, engine::Route& route) {
  route.local = {{address_of(buffer.data()), buffer.size(), engine::Run::Kind::direct},
                 nullptr,
                 {},
                 transaction.credential};
  transaction.local_offset = 0;
  if (transaction.pieces != 0) transaction.first = transaction.length;
}

}  // namespace gnisim::daemon

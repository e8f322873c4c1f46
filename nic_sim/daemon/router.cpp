#include "nic_sim/daemon/router.hpp"

#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using engine::Outcome;
using engine::Run;

namespace {

Outcome find_region(const Nic& nic, RegionSlot slot, Stage stage, const Region*& region) {
  region = nic.region(slot);
  if (region != nullptr && !region->suspended) return {};
  return Outcome::failure(is_virtual(slot) ? Cause::stale_virtual_handle : Cause::stale_handle, stage);
}

}  // namespace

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
  const Stage stage = transaction.writes_local() ? Stage::source_response : Stage::source_request;
  if (transaction.local_region != whole_process) {
    const Region* region = nullptr;
    const Outcome found = find_region(initiator.nic, transaction.local_region, stage, region);
    if (found.done()) window = region->window();
    return found;
  }
  const bool needs_memory =
      transaction.writes_local() || (transaction.action == Action::put && transaction.length != 0);
  // Its process id may be another's by now.
  if (needs_memory && !initiator.attached) return Outcome::failure(Cause::no_page, stage);

  window = {{Address{0}, unlimited, Run::Kind::private_memory},
            nullptr,
            initiator.memory(),
            transaction.credential,
            false,
            initiator.lock_scope()};
  if (const Run run = initiator.pages_at(Address{transaction.local_offset}).run();
      run.kind == Run::Kind::direct && transaction.local_span() <= run.length) {
    // Shifted, so that offsets are still the initiator's addresses.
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

Outcome find_source(const Process& initiator, Transaction& transaction, std::span<std::byte> payload,
                    engine::Route& route) {
  if (payload.empty()) return find_local_window(initiator, transaction, route.local);
  use_buffer(payload, transaction, route);
  return {};
}

Outcome find_target(const Machine& machine, const Partition& partition, const Transaction& transaction,
                    engine::Route& route) {
  route.chip = partition.chip();
  const Nic* nic = machine.nic(transaction.target);
  if (nic == nullptr) return Outcome::failure(Cause::no_such_node, Stage::source_request);
  if (&nic->partition() != &partition) return Outcome::failure(Cause::wrong_ptag, Stage::target_request);
  const Region* region = nullptr;
  if (const Outcome found = find_region(*nic, transaction.remote_region, Stage::target_request, region);
      !found.done())
    return found;
  static constexpr QueuePlace no_queue;
  route.remote = region->window();
  route.queue = region->queue ? &region->queue->place() : &no_queue;
  route.queue_owner = slot_of_token(region->owner->token);
  route.locker = partition.locker();
  return {};
}

Pe pe_of_instance(const Machine& machine, protocol::Instance instance) {
  const Nic* nic = machine.nic(instance.nic);
  return nic != nullptr ? nic->pe_with_instance(instance.id) : no_pe;
}

Pe target_pe(const Machine& machine, const Transaction& transaction) {
  const Nic* nic = machine.nic(transaction.target);
  if (nic == nullptr) return no_pe;
  return transaction.action == Action::reduce ? nic->first_pe()
                                              : nic->pe_with_region(transaction.remote_region);
}

}  // namespace gnisim::daemon

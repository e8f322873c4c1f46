#include "nic_sim/daemon/traffic/pacer.hpp"

namespace gnisim::daemon {

void Pacer::send(const Transfer& transfer, ModelTime departure, Arrival arrival) {
  const Transaction& transaction = transfer.transaction();
  model_.post(
      {raw(transfer.id), transfer.process.pe, transfer.process.nic().address(), transaction.target,
       transaction.action, transaction.unit, transaction.order == Order::strict, transfer.bytes_carried()},
      clock_.read(departure));
  arrivals_[transfer.id] = std::move(arrival);
  set_timer();
}

void Pacer::set_timer() {
  if (const auto next = model_.next_step())
    timer_ = loop_.at(clock_.when(scaled(*next + slack_)), [this] { run_model(); });
}

void Pacer::run_model() {
  constexpr size_t chunks_per_turn = 4096;
  const ModelTime now = loop_.now();
  for (size_t chunks = 0;
       chunks < chunks_per_turn && model_.next_step() && clock_.when(scaled(*model_.next_step())) <= now;
       ++chunks) {
    if (const auto passage = model_.step())
      arrivals_.extract(TransferId{passage->ticket})
          .mapped()(clock_.when(scaled(passage->reaches_target)), clock_.when(scaled(passage->completes)));
  }
  set_timer();
}

}  // namespace gnisim::daemon

#include "nic_sim/daemon/services/outbox.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "nic_sim/model/cq_entry.hpp"

namespace gnisim::daemon {

bool Outbox::send(Process& sender, protocol::SendLetter request) {
  const protocol::ReserveLetter& reserved = request.reserved;
  const ServiceContext& context = services_.context;
  const Chip chip = context.domain->chip();
  const uint8_t credential = sender.domain(reserved.domain).credential;
  std::string& data = request.letter.data;
  const ModelTime now = traffic_.loop.now();
  const faults::Subject subject{
      .from = sender.pe,
      .to = context.router.pe_of(reserved.receiver),
      .traffic = reserved.kind == protocol::InboxKind::msgq ? Traffic::msgq : Traffic::dqueue,
      .bytes = data.size(),
      .resends = std::min<uint32_t>(request.resends, UINT16_MAX),
      .payload_bytes = data.size(),
      .site = sender.site(request.site).get(),
      .posted = traffic_.clock.read(now),
      .to_node = reserved.receiver.nic};
  faults::Fate fate = traffic_.is_steered() ? traffic_.steering->decide(sender, subject) : faults::Fate();
  const TransferId id = traffic_.new_id();
  traffic_.events.publish(event::Posted{id, subject, now, nullptr});
  if (const Nic* target = context.nic(reserved.receiver.nic);
      request.ticket == 0 || fate.killer || target == nullptr || target->is_cut_off())
    fate = {.error = status_for(chip, Cause::unreachable, Phase::source_response)};
  if (fate.flipped_bit) faults::flip_bit(std::as_writable_bytes(std::span(data)), *fate.flipped_bit);
  if (context.latency)
    fate.holds.push_back({{}, context.latency(sender.nic().address(), reserved.receiver.nic)});

  UnderWay& letter = under_way_[id] = {{reserved.receiver, credential, reserved.kind, request.ticket},
                                       fate.error.value_or(success_status(chip)),
                                       sender.nic().address(),
                                       sender.token,
                                       request.queue,
                                       request.source_event};
  if (!fate.error || fate.reaches_target) letter.delivery.letter = std::move(request.letter);
  letter.wait = traffic_.holds.wait(std::move(fate.holds), now, [this, id] { land(id); });
  if (letter.wait == nullptr) land(id);
  return !fate.error;
}

void Outbox::land(TransferId id) {
  UnderWay letter = std::move(under_way_.extract(id).mapped());
  const ServiceContext& context = services_.context;
  const Chip chip = context.domain->chip();
  if (letter.delivery.letter) traffic_.events.publish(event::Landed{id});
  const Nic* target = context.nic(letter.delivery.receiver.nic);
  target != nullptr && !target->is_here() ? context.forwarder->forward(letter.delivery)
                                          : services_.inboxes.deliver(std::move(letter.delivery));
  if (const Process* sender = context.router.process(*context.domain, letter.node, letter.token)) {
    if (const auto owned = sender->queues.find(letter.queue); owned != sender->queues.end())
      owned->second.queue->push(cq_entry::make(chip, letter.status, letter.source_event));
  }
  traffic_.events.publish(event::Completed{id, letter.status.ok() ? "" : describe(chip, letter.status)});
}

}  // namespace gnisim::daemon

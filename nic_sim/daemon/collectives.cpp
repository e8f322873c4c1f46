#include "nic_sim/daemon/collectives.hpp"

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

uint32_t Collectives::create(Process& owner, DomainId domain) {
  const uint8_t credential = owner.domain(domain).credential;
  Lease lease(owner.nic, owner.pe, Resource::ce);
  uint32_t id = 0;
  while (channels_.contains({&owner.nic, id})) ++id;
  channels_[{&owner.nic, id}] = {&owner, domain, credential, std::move(lease), {}, {}};
  return id;
}

Collectives::Channel& Collectives::owned(const Process& owner, uint32_t channel) {
  const auto found = channels_.find({&owner.nic, channel});
  if (found == channels_.end() || found->second.owner != &owner)
    refuse(Code::invalid_param, "this process has no collective-engine channel {}", channel);
  return found->second;
}

void Collectives::configure(Process& owner, const protocol::ConfigureChannel& request) {
  Channel& channel = owned(owner, request.channel);
  if (request.children == 0 || request.children > ce_children_max ||
      request.rounding > Rounding::toward_zero) {
    refuse(Code::invalid_param, "a channel has 1 to {} children, not {}", ce_children_max, request.children);
  }
  channel.settings = request;
  channel.engine.configure(request.children, request.rounding);
}

void Collectives::destroy(const Process& owner, uint32_t channel) {
  owned(owner, channel);
  channels_.erase({&owner.nic, channel});
}

void Collectives::close_domain(const Process& owner, DomainId domain) {
  std::erase_if(channels_, [&](const auto& channel) {
    return channel.second.owner == &owner && channel.second.domain == domain;
  });
}

Cause Collectives::find(const protocol::ChannelSeat& seat, const Process& contributor, uint8_t credential,
                        Channel*& channel) {
  const auto found = channels_.find({machine_.nic(seat.nic), seat.channel});
  if (found == channels_.end()) return Cause::ce_bad_child;
  channel = &found->second;
  if (&channel->owner->partition() != &contributor.partition() || channel->credential != credential)
    return Cause::wrong_ptag;
  return channel->engine.check_seat(seat.child);
}

engine::Outcome Collectives::join(Process& leaf, const Transaction& transaction) {
  protocol::ChannelSeat seat{transaction.target, raw(transaction.remote_region),
                             static_cast<uint32_t>(transaction.remote_offset)};
  Channel* channel = nullptr;
  if (const Cause cause = find(seat, leaf, transaction.credential, channel); cause != Cause::none)
    return engine::Outcome::failure(cause, Stage::target_request);

  Engine::Contribution rising{
      {transaction.command, static_cast<uint32_t>(transaction.event), transaction.first, transaction.second},
      {{leaf.weak_from_this(), transaction}}};
  // A tree has fewer levels than there are channels; a loop of parents does not.
  for (size_t level = 0; level <= channels_.size(); ++level) {
    auto whole = channel->engine.join(seat.child, std::move(rising));
    if (!whole) return {};
    rising = std::move(*whole);
    const protocol::ConfigureChannel& settings = channel->settings;
    const Chip chip = leaf.partition().chip();
    const bool failed = rising.reduction.failure != Cause::none;
    if (const auto queue = channel->owner->queues.find(settings.queue);
        queue != channel->owner->queues.end() &&
        (failed ? settings.event_on_error : settings.event_on_success)) {
      Status status = arrival_status(chip);
      status.code = status_for(chip, rising.reduction.failure, Stage::target_request).code;
      queue->second.queue->push(cq_entry::make(
          chip, status, cq_entry::Tid::of(settings.channel) | cq_entry::Id::of(rising.reduction.id)));
    }
    if (!settings.parent) break;
    seat = *settings.parent;
    if (const Cause cause = find(seat, leaf, transaction.credential, channel); cause != Cause::none) {
      rising.reduction.failure = cause;
      break;
    }
  }
  deliver(rising);
  return {};
}

void Collectives::deliver(const Engine::Contribution& result) {
  const Reduction& reduction = result.reduction;
  std::array<uint64_t, 2> values = {reduction.first, reduction.second};
  uint64_t control =
      ce_control::Done::of(1) | ce_control::ReductionId::of(reduction.id) |
      ce_control::StatusCode::of(status_for(Chip::aries, reduction.failure, Stage::target_request).code) |
      ce_control::Exceptions::of(Reduction::Exceptions::get(reduction.command));
  for (const Leaf& leaf : result.leaves) {
    const auto process = leaf.process.lock();
    const Transaction& post = leaf.transaction;
    engine::Window window;
    if (!process || !process->attached || post.length != sizeof control + sizeof values ||
        !find_local_window(*process, post, window).done() ||
        engine::translate(window, post.credential, post.local_offset, post.length, true) != Cause::none) {
      continue;
    }
    // The control word last: it tells the leaf that the values are there.
    engine::access(window, Stage::source_response, Direction::write, post.local_offset + sizeof control,
                   sizeof values, reinterpret_cast<std::byte*>(values.data()));
    std::atomic_thread_fence(std::memory_order_seq_cst);
    engine::access(window, Stage::source_response, Direction::write, post.local_offset, sizeof control,
                   reinterpret_cast<std::byte*>(&control));
  }
}

}  // namespace gnisim::daemon

#include "nic_sim/daemon/services/collectives.hpp"

#include <array>
#include <atomic>

#include "nic_sim/daemon/traffic/landing.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

uint32_t Collectives::create(Process& owner, DomainId domain) {
  const uint8_t credential = owner.domain(domain).credential;
  Lease lease = owner.nic().resources().lease(owner.pe, Resource::ce);
  uint32_t id = 0;
  while (channels_.contains({owner.nic().index(), id})) ++id;
  channels_[{owner.nic().index(), id}] = {&owner, domain, credential, std::move(lease), {}, {}};
  return id;
}

Collectives::OwnedCeChannel& Collectives::owned(const Process& owner, uint32_t channel) {
  const auto found = channels_.find({owner.nic().index(), channel});
  if (found == channels_.end() || found->second.owner != &owner)
    refuse(Code::invalid_param, "this process has no collective-engine channel {}", channel);
  return found->second;
}

void Collectives::configure(Process& owner, const protocol::ConfigureCeChannel& request) {
  OwnedCeChannel& channel = owned(owner, request.channel);
  if (request.children == 0 || request.children > ce_children_max ||
      request.rounding > Rounding::toward_zero) {
    refuse(Code::invalid_param, "a channel has 1 to {} children, not {}", ce_children_max, request.children);
  }
  channel.settings = request;
  channel.engine.configure(request.children, request.rounding);
}

void Collectives::destroy(const Process& owner, uint32_t channel) {
  owned(owner, channel);
  channels_.erase({owner.nic().index(), channel});
}

void Collectives::close_domain(const Process& owner, DomainId domain) {
  std::erase_if(channels_, [&](const auto& channel) {
    return channel.second.owner == &owner && channel.second.domain == domain;
  });
}

Cause Collectives::find(const protocol::CeSeat& seat, uint8_t credential, OwnedCeChannel*& channel) {
  const Nic* nic = context_.nic(seat.nic);
  if (nic == nullptr)
    return context_.router.nic(seat.nic) != nullptr ? Cause::wrong_ptag : Cause::ce_bad_child;
  if (nic->is_cut_off()) return Cause::unreachable;
  const auto found = channels_.find({nic->index(), seat.channel});
  if (found == channels_.end()) return Cause::ce_bad_child;
  channel = &found->second;
  if (channel->credential != credential) return Cause::wrong_ptag;
  return channel->engine.check_seat(seat.child);
}

engine::Outcome Collectives::join(const protocol::Leaf& leaf) {
  const Transaction& post = leaf.post;
  const protocol::CeSeat seat{post.target, raw(post.remote_region),
                              static_cast<uint32_t>(post.remote_offset)};
  OwnedCeChannel* channel = nullptr;
  if (const Cause cause = find(seat, post.credential, channel); cause != Cause::none)
    return engine::Outcome::failure(cause, Phase::target_request);
  rise({seat,
        post.credential,
        0,
        {post.command, static_cast<uint32_t>(post.event), post.first, post.second},
        {leaf}});
  return {};
}

void Collectives::signal(const OwnedCeChannel& channel, const Reduction& reduction) {
  const protocol::ConfigureCeChannel& settings = channel.settings;
  const Chip chip = channel.owner->protection_domain().chip();
  const auto queue = channel.owner->queues.find(settings.queue);
  if (queue == channel.owner->queues.end() ||
      !(reduction.failure != Cause::none ? settings.event_on_error : settings.event_on_success))
    return;
  Status status = arrival_status(chip);
  status.code = status_for(chip, reduction.failure, Phase::target_request).code;
  queue->second.queue->push(
      cq_entry::make(chip, status, cq_entry::Tid::of(settings.channel) | cq_entry::Id::of(reduction.id)));
}

void Collectives::rise(protocol::Rise rising) {
  // A tree has fewer levels than there can be channels; a loop of parents does not.
  const uint64_t levels_max =
      context_.domain->fabric().shape().nodes * device_totals(Chip::aries)[raw(Resource::ce)];
  for (; rising.level <= levels_max; ++rising.level) {
    if (const Nic* nic = context_.nic(rising.seat.nic);
        nic != nullptr && !nic->is_here() && !nic->is_cut_off())
      return context_.forwarder->forward(rising);
    OwnedCeChannel* channel = nullptr;
    if (const Cause cause = find(rising.seat, rising.credential, channel); cause != Cause::none) {
      rising.reduction.failure = cause;
      break;
    }
    auto whole = channel->engine.join(rising.seat.child, {rising.reduction, std::move(rising.leaves)});
    if (!whole) return;
    rising.reduction = whole->reduction;
    rising.leaves = std::move(whole->leaves);
    signal(*channel, rising.reduction);
    if (!channel->settings.parent) break;
    const NicAddress child = std::exchange(rising.seat, *channel->settings.parent).nic;
    if (!context_.latency) continue;
    ++rising.level;
    return after(context_.latency(child, rising.seat.nic), [this, rising] { rise(rising); });
  }
  for (const protocol::Leaf& leaf : rising.leaves) {
    const protocol::DeliverResult result{rising.reduction, leaf};
    // The result comes down through as many levels as the last part has risen.
    context_.latency ? after(context_.latency(rising.seat.nic, leaf.node) * (rising.level + 1),
                             [this, result] { deliver(result); })
                     : deliver(result);
  }
}

void Collectives::after(Duration time, std::function<void()> work) {
  const auto timer = under_way_.emplace(under_way_.end());
  *timer = context_.loop.after(time, [this, timer, work = std::move(work)] {
    under_way_.erase(timer);
    work();
  });
}

void Collectives::deliver(const protocol::DeliverResult& result) {
  const Nic* nic = context_.nic(result.leaf.node);
  if (nic == nullptr) return;
  if (!nic->is_here()) return context_.forwarder->forward(result);
  const Reduction& reduction = result.reduction;
  std::array<uint64_t, 2> values = {reduction.first, reduction.second};
  uint64_t control =
      ce_control::Done::of(1) | ce_control::ReductionId::of(reduction.id) |
      ce_control::StatusCode::of(status_for(Chip::aries, reduction.failure, Phase::target_request).code) |
      ce_control::Exceptions::of(Reduction::Exceptions::get(reduction.command));
  const Process* process = context_.router.process(*context_.domain, result.leaf.node, result.leaf.token);
  const Transaction& post = result.leaf.post;
  engine::Window window;
  if (process == nullptr || !process->is_attached || post.length != sizeof control + sizeof values ||
      !find_local_window(*process, post, window).done() ||
      engine::translate(window, post.credential, post.local_offset, post.length, true) != Cause::none)
    return;
  RangeLocks locks;
  if (!engine::lock_local_end(post, window, nic->protection_domain().locker(), locks)) {
    undelivered_.push_back(result);
    retry_timer_ = context_.loop.after(lock_retry_period, [this] {
      for (const auto& again : std::exchange(undelivered_, {})) deliver(again);
    });
    return;
  }
  // The control word goes last, because it tells the leaf that the values are there.
  engine::access(window, Phase::source_response, Direction::write, post.local_offset + sizeof control,
                 sizeof values, reinterpret_cast<std::byte*>(values.data()));
  std::atomic_thread_fence(std::memory_order_seq_cst);
  engine::access(window, Phase::source_response, Direction::write, post.local_offset, sizeof control,
                 reinterpret_cast<std::byte*>(&control));
  process->wake();
}

}  // namespace gnisim::daemon

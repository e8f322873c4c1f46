// The checker's view of each transfer, from its post to the completion that the program sees.
#include <cstring>

#include "nic_sim/daemon/monitors/check_monitor.hpp"
#include "nic_sim/daemon/monitors/failed_posts.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {
namespace {

using checker::Completion;
using checker::SharedPost;

bool find_buffer(const Transfer& transfer, engine::Window& window) {
  const Transaction& transaction = transfer.transaction();
  return find_local_window(transfer.process, transaction, window).done() &&
         engine::translate(window, window.credential, transaction.local_offset, transaction.local_span(),
                           false) == Cause::none;
}

// Gives 0 if the buffer cannot be read.
uint64_t digest_now(const Transfer& transfer) {
  engine::Window window;
  return find_buffer(transfer, window) ? engine::digest_local(transfer.transaction(), window) : 0;
}

// For a transfer of one word.
uint64_t word_in_buffer(const Transfer& transfer) {
  uint64_t word = 0;
  if (const auto payload = transfer.source.payload; !payload.empty()) {
    std::memcpy(&word, payload.data(), std::min(payload.size(), sizeof word));
  } else if (engine::Window window; find_buffer(transfer, window)) {
    engine::access_local(transfer.transaction(), window, Direction::read,
                         reinterpret_cast<std::byte*>(&word));
  }
  return word;
}

}  // namespace

SharedPost CheckMonitor::make_post(const Process& process, const Descriptor& descriptor) {
  const Transaction& transaction = descriptor.transaction;
  if (descriptor.operation.library != 0 || descriptor.has(Descriptor::unchecked) ||
      transaction.action == Action::reduce)
    return nullptr;
  SharedPost made = std::make_shared<checker::Post>();
  checker::Post& post = *made;
  post.process = process.token;
  post.pe = process.pe;
  post.site = process.site(descriptor.site);
  post.transaction = transaction;
  post.promised_order = descriptor.promised_order();
  post.crosses_engines = descriptor.has(Descriptor::marked);
  post.operation = descriptor.operation.id;
  post.has_second_event = descriptor.source_events == 2;
  const auto& calls = member_of(process).calls;
  if (const auto call = calls.find(descriptor.thread); call != calls.end())
    std::tie(post.context, post.call_flags, post.call) =
        std::tuple(call->second.context, call->second.flags, call->second.number);

  const Region* target = traffic_.router.target_region(process.protection_domain(), transaction);
  post.target = target != nullptr ? target->owner->pe : traffic_.router.target_pe(transaction);
  if (transaction.traffic() > Traffic::amo) return made;
  if (target != nullptr) {
    post.target_process = target->owner->token;
    post.remote = {base_of(*target).space, target->base + transaction.remote_offset};
    post.remote_flag = target->base + transaction.first;
    post.is_relaxed = target->is_relaxed && process.protection_domain().chip() == Chip::gemini;
    post.is_word =
        transaction.action == Action::amo || (transaction.unit == Unit::fma && transaction.pieces == 0 &&
                                              engine::is_word(post.remote.address, transaction.length));
  }
  if (post.has(call_own_buffer)) return made;
  if (transaction.local_region == whole_process) {
    post.local = {process.token, Address{transaction.local_offset}};
  } else if (const Region* own = process.nic().region(transaction.local_region)) {
    post.local = {base_of(*own).space, own->base + transaction.local_offset};
  }
  return made;
}

SharedPost CheckMonitor::post_of(const Transfer& transfer) const {
  const auto found = in_flight_.find(transfer.id);
  return found != in_flight_.end() ? found->second : nullptr;
}

CheckMonitor::Buffer* CheckMonitor::buffer_of(const Transfer& transfer) {
  auto& buffers = member_of(transfer.process).buffers;
  const auto found = buffers.find(transfer.descriptor.serial);
  return found != buffers.end() && found->second.digest != 0 ? &found->second : nullptr;
}

void CheckMonitor::on(const event::Driven& driven, ModelTime /*time*/) {
  const auto& [process, descriptor, offsets] = driven;
  const SharedPost post = make_post(process, descriptor);
  if (post == nullptr) return;
  const checker::ThreadId thread{process.token, descriptor.thread};
  post->is_awaited = true;
  post->value = descriptor.digest;
  checker_.post(thread, post, offsets);
  checker_.land(post, descriptor.digest);
  amos_.note_write(*post);
  checker_.complete(thread, *post, Completion::global);
}

void CheckMonitor::on(const event::Posted& posted, ModelTime /*time*/) {
  if (posted.transfer == nullptr) return;
  const Transfer& transfer = *posted.transfer;
  const Descriptor& descriptor = transfer.descriptor;
  const SharedPost post = make_post(transfer.process, descriptor);
  if (post == nullptr) return;
  Member& member = member_of(transfer.process);
  post->is_awaited =
      post->operation != 0 && (descriptor.has(Descriptor::marked) || descriptor.source_events != 0);
  if (post->is_awaited) member.awaited.emplace(post->operation, post);
  if (descriptor.serial != 0) member.buffers.emplace(descriptor.serial, Buffer{post, descriptor.digest});
  if (post->is_word && post->is_put()) post->value = word_in_buffer(transfer);
  in_flight_[transfer.id] = post;
  checker_.post({post->process, descriptor.thread}, post, transfer.offsets);
  const auto target = members_.find(post->remote.space);
  if (!transfer.fate.holds.empty() && target != members_.end() && target->second.process != nullptr)
    amos_.add(post, target->second.process->space);
}

void CheckMonitor::on(const event::StepBegins& step, ModelTime /*time*/) {
  const SharedPost post = post_of(step.transfer);
  if (post == nullptr) return;
  if (Buffer* buffer =
          step.is_first && !step.transfer.source.is_released ? buffer_of(step.transfer) : nullptr) {
    const uint64_t digest = digest_now(step.transfer);
    buffer->was_changed |= digest != 0 && digest != buffer->digest;
  }
  amos_.compare_before(*post);
}

void CheckMonitor::on(const event::StepLanded& step, ModelTime /*time*/) {
  const SharedPost post = post_of(step.transfer);
  if (post == nullptr || post->transaction.traffic() > Traffic::amo) return;
  amos_.note_write(*post);
  if (!step.is_last || post->landed != 0) return;
  checker_.land(post, post->is_word && post->fetches() ? word_in_buffer(step.transfer) : 0);
  if (Buffer* buffer = post->fetches() ? buffer_of(step.transfer) : nullptr)
    buffer->digest = digest_now(step.transfer);
  amos_.remove(*post);
}

void CheckMonitor::on(const event::StepsEnded& ended, ModelTime /*time*/) {
  const Transfer& transfer = ended.transfer;
  const auto entry = in_flight_.extract(transfer.id);
  if (!entry) return;
  const SharedPost& post = entry.mapped();
  amos_.remove(*post);
  report_failures(findings_, traffic_.router, ended, *post);
  if (Buffer* buffer = !transfer.result.status.ok() ? buffer_of(transfer) : nullptr) buffer->digest = 0;
  post->has_failed = !transfer.result.status.ok() && post->landed == 0;
  if (post->has_failed || transfer.result.remote_overrun || !post->transaction.has(Transaction::remote_event))
    return;
  const Region* region =
      traffic_.router.target_region(transfer.process.protection_domain(), post->transaction);
  if (region != nullptr && region->queue != nullptr && region->queue->place().capacity != 0)
    checker_.signal(post, raw(region->queue->place().id));
}

void CheckMonitor::on(const event::CompletionSeen& seen, ModelTime /*time*/) {
  seen.record.kind == Descriptor::Kind::settle ? settle(seen.process, seen.record)
                                               : retire(seen.process, seen.record);
}

void CheckMonitor::settle(const Process& process, const Descriptor& settlement) {
  const auto entry = member_of(process).buffers.extract(settlement.serial);
  if (!entry) return;
  const auto& [post, digest, was_changed] = entry.mapped();
  const bool differs = digest != 0 && settlement.digest != 0 && digest != settlement.digest;
  if (!post->has_clashed &&
      (was_changed || (differs && !checker_.may_know_of({process.token, settlement.thread}, post))))
    checker_.report_changed_buffer(*post, process.site(settlement.site));
}

void CheckMonitor::retire(const Process& process, const Descriptor& retirement) {
  auto& awaited = member_of(process).awaited;
  const Completion completion =
      retirement.has(Descriptor::local_event) ? Completion::local : Completion::global;
  auto [entry, end] = awaited.equal_range(retirement.operation.id);
  while (entry != end) {
    checker::Post& post = *entry->second;
    // What the owner did before its store may still lie in its ring.
    if (const Process* owner = post.has_seen_owner ? members_.at(post.target_process).process : nullptr)
      traffic_.read_ring(*owner);
    checker_.complete({process.token, retirement.thread}, post, completion);
    entry =
        completion == Completion::local && post.has_second_event ? std::next(entry) : awaited.erase(entry);
  }
}

}  // namespace gnisim::daemon

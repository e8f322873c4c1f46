#include "nic_sim/checker/checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "nic_sim/checker/wording.hpp"

namespace gnisim::checker {
namespace {

using observe::Finding;

static_assert(raw(Use::load) == GNISIM_NOTE_LOAD && raw(Use::atomic_store) == GNISIM_NOTE_ATOMIC_STORE);

// Where more accesses than this overlap, those that a write has covered and followed make room.
constexpr size_t crowd = 32;
// No address space is larger, so sums of addresses and lengths cannot wrap.
constexpr uint64_t address_limit = uint64_t{1} << 60;

bool by_transfer(Use use, bool /*has_same_size*/) { return !is_by_cpu(use); }

}  // namespace

void Checker::note(ThreadId id, const gnisim_note& note, const SharedSite& site) {
  if (note.kind == GNISIM_NOTE_GO_BLIND && !std::exchange(is_blind_, true))
    hooks_.say(
        fmt::format("warning: --check cannot follow {}, so between PEs it finds only transfers that are in "
                    "flight together",
                    site ? fmt::format("{} at {}", site->call, site->place)
                         : "the calls of this MPI, or of one that gnisim run has not started"));
  if (note.kind == GNISIM_NOTE_LEAVE_COLLECTIVE) {
    const Thread& thread = order_.advance(id);
    return collectives_.leave(thread.pe(), note.subject, thread.epoch());
  }
  if (note.kind > GNISIM_NOTE_RELEASE_MESSAGE) {
    order_.follow(id, note, site);
    return sweep();
  }
  if (note.amount == 0 || !fits(note.subject, note.amount, address_limit)) return;
  const Extent extent{Address{note.subject}, note.amount};
  if (note.kind <= GNISIM_NOTE_ATOMIC_STORE) {
    if (note.kind == GNISIM_NOTE_ATOMIC_LOAD) poll(id, extent);
    if ((note.flags & GNISIM_NOTE_UPDATE) == 0) access_by_cpu(id, note, extent, site);
    return sweep();
  }
  auto message = released_messages_.lower_bound({id.process, extent.start});
  if (message != released_messages_.begin() && std::prev(message)->first.space == id.process &&
      std::prev(message)->first.address + std::prev(message)->second.bytes > extent.start)
    --message;
  released_messages_.erase(message, released_messages_.lower_bound({id.process, extent.end()}));
  if (note.kind == GNISIM_NOTE_RELEASE_MESSAGE)
    released_messages_[{id.process, extent.start}] = {note.amount, site};
  if (note.kind == GNISIM_NOTE_RECYCLE) recycle(id, extent, site, (note.flags & GNISIM_NOTE_EXPOSED) != 0);
}

void Checker::poll(ThreadId id, Extent word) {
  Thread& thread = order_.advance(id);
  order_.read_word(thread, word);
  history_.search(
      id.process, word, [](Use other, bool /*has_same_size*/) { return other == Use::put; },
      [&](const Access& put) {
        if (put.post->landed != 0) order_.read_part(thread, *put.post, word);
        return true;
      });
}

void Checker::access_by_cpu(ThreadId id, const gnisim_note& note, Extent extent, const SharedSite& site) {
  Thread& thread = order_.advance(id);
  const auto use = static_cast<Use>(note.kind);
  const Access access{
      extent, use, thread.pe(), thread.epoch(), site, nullptr, (note.flags & GNISIM_NOTE_BY_RUNTIME) != 0};
  check_released_messages(id.process, access);
  add(id.process, access.pe, access, thread.outlook());
  if (use == Use::atomic_store) order_.write_word(thread, extent, site);
}

// The allocator orders a block's former users before its next, but completes none of their transfers.
void Checker::recycle(ThreadId id, Extent extent, const SharedSite& site, bool is_exposed) {
  const Thread& thread = order_.advance(id);
  const Access freeing{extent, Use::store, thread.pe(), thread.epoch(), site, nullptr};
  history_.search(
      id.process, extent, [](Use /*use*/, bool /*has_same_size*/) { return true; },
      [&](const Access& earlier) {
        if (site && !is_by_cpu(earlier.use) && !is_ordered(id.process, earlier, freeing, thread.clock))
          report_race(*conflict(earlier.use, Use::store, false), id.process, freeing.pe, earlier, freeing,
                      thread.clock);
        return false;
      });
  order_.recycle(id.process, extent);
  if (site && is_exposed) add(id.process, freeing.pe, freeing, thread.clock);
}

void Checker::check_released_messages(Space space, const Access& access) {
  const auto next = released_messages_.lower_bound({space, access.extent.end()});
  if (next == released_messages_.begin()) return;
  const Place place = std::prev(next)->first;
  const ReleasedMessage& message = std::prev(next)->second;
  const Extent body{place.address, message.bytes};
  if (place.space != space || !body.overlaps(access.extent) || writes(access.use)) return;
  findings_.add(Misuse::message_released, access.pe, access.site, message.site, [&] {
    return Finding{Misuse::message_released,
                   fmt::format("the message of {} at {:#x} is read after its release",
                               observe::counted(body.bytes, "byte"), raw(body.start)),
                   {side_of(access), {access.pe, message.site, " released it"}},
                   Finding::Memory{access.pe, body.start, body.bytes}};
  });
}

void Checker::post(ThreadId id, const SharedPost& post, std::span<const uint64_t> offsets) {
  order_.post(order_.advance(id), post);
  const Transaction& transaction = post->transaction;
  if (transaction.traffic() > Traffic::amo) return;
  if (post->remote.space != 0) {
    add_pieces(post, remote_use(*post), transaction.remote_stride(), offsets);
    if (transaction.has(Transaction::sync_flag))
      add(post->remote.space, post->target,
          {*post->flag(), Use::word_put, post->pe, post->posted, post->site, post}, post->clock);
  }
  if (post->local.space != 0 && (post->is_put() || post->fetches()))
    add_pieces(post, post->is_put() ? Use::source : Use::destination, transaction.local_stride(), {});
  sweep();
}

void Checker::add_pieces(const SharedPost& post, Use use, uint64_t stride,
                         std::span<const uint64_t> offsets) {
  const Transaction& transaction = post->transaction;
  const Place first = is_local(use) ? post->local : post->remote;
  const uint64_t span = is_local(use) ? transaction.local_span()
                                      : transaction.remote_span(offsets.empty() ? nullptr : offsets.data());
  if (transaction.length == 0 || !fits(raw(first.address), span, address_limit)) return;
  const auto check_heap = [&](Extent extent) {
    is_local(use) ? heap_.check_local(*post, extent) : heap_.check_remote(*post, extent);
  };
  const auto add_run = [&](Extent run) {
    const Access access{run, use, post->pe, post->posted, post->site, post};
    // Listed pieces may rightly lie in several blocks.
    if (!offsets.empty()) check_heap(run);
    if (use == Use::source) check_released_messages(first.space, access);
    add(first.space, is_local(use) ? post->pe : post->target, access, post->clock);
  };
  if (offsets.empty()) check_heap({first.address, span});
  Extent run{first.address + (offsets.empty() ? 0 : offsets[0]), transaction.length};
  for (size_t piece = 1; piece < transaction.pieces; ++piece) {
    const Address start = first.address + (offsets.empty() ? piece * stride : offsets[piece]);
    if (start != run.end()) add_run(std::exchange(run, {start, 0}));
    run.bytes += transaction.length;
  }
  add_run(run);
}

bool Checker::is_ordered(Space space, const Access& earlier, const Access& later,
                         const VectorClock& clock) const {
  if (order_.is_before(space, earlier, earlier.extent.within(later.extent), clock)) return true;
  const Post* first = earlier.post.get();
  const Post* second = later.post.get();
  if (is_blind_ && earlier.pe != later.pe) return first == nullptr || second == nullptr || first->landed != 0;
  if (first == nullptr || second == nullptr || first->process != second->process) return false;
  return first == second || (first->operation != 0 && first->operation == second->operation) ||
         second->follows(*first);
}

void Checker::add(Space space, Pe owner, Access access, const VectorClock& clock) {
  size_t met = 0;
  const bool covers_all = access.use == Use::put || access.use == Use::destination;
  history_.search(
      space, access.extent,
      [&](Use other, bool has_same_size) { return conflict(other, access.use, has_same_size).has_value(); },
      [&](const Access& earlier) {
        const auto misuse = conflict(earlier.use, access.use, earlier.extent.bytes == access.extent.bytes);
        // A PE that updates a word of its own by an AMO is not one that polls it.
        const bool trusts_glimpses = misuse != Misuse::mixed_atomics || access.pe != owner;
        if (!is_ordered(space, earlier, access, trusts_glimpses ? clock : order_.without_glimpses(access))) {
          if (misuse) report_race(*misuse, space, owner, earlier, access, clock);
          return true;
        }
        // A later transfer may rightly change the buffer of one that it follows.
        if (earlier.post != nullptr && is_local(earlier.use) && access.post != nullptr) {
          earlier.post->has_clashed |= writes(access.use);
          access.post->has_clashed |= writes(earlier.use) && !earlier.post->local_end.is_known_to(clock);
        }
        return ++met <= crowd || !covers_all || !access.extent.covers(earlier.extent);
      });
  history_.add(space, std::move(access), [&](const Access& earlier) {
    return order_.is_before(space, earlier, earlier.extent, clock);
  });
}

Finding::Memory Checker::memory_at(Space space, Pe owner, Extent extent) const {
  const HeapBlocks::Block* block = heap_.find(space, extent.start);
  return {owner, extent.start, extent.bytes,
          block != nullptr ? name_of(*block) : hooks_.variable_at({space, extent.start})};
}

void Checker::report_race(Misuse misuse, Space space, Pe owner, const Access& earlier, const Access& later,
                          const VectorClock& clock) {
  for (const Access* access : {&earlier, &later}) {
    if (access->post != nullptr) access->post->has_clashed = true;
  }
  findings_.add(misuse, later.pe, earlier.site, later.site, [&] {
    Finding finding =
        describe_race(misuse, earlier, later, memory_at(space, owner, earlier.extent.within(later.extent)),
                      clock.knows(earlier.epoch));
    if (earlier.epoch.timeline == later.epoch.timeline) return finding;
    if (const HappensBefore::Release* release = order_.last_release(earlier.epoch.timeline, clock))
      finding.last_synchronisation = {earlier.pe, release->site,
                                      release->time < earlier.epoch.time
                                          ? " is the last synchronisation of the two, and came before both"
                                          : " is the last synchronisation of the two, and completes nothing"};
    return finding;
  });
}

bool Checker::may_know_of(ThreadId id, const SharedPost& post) {
  if (post->landed == 0) return false;
  const Access buffer{{},  post->is_put() ? Use::source : Use::destination, post->pe, post->posted, nullptr,
                      post};
  return is_blind_ || order_.is_before(post->local.space, buffer, {}, order_.advance(id).outlook());
}

void Checker::report_changed_buffer(const Post& post, const SharedSite& completion) {
  const Misuse misuse = post.is_put() ? Misuse::source_changed : Misuse::destination_written;
  findings_.add(misuse, post.pe, post.site, nullptr, [&] {
    const Finding::Memory memory =
        memory_at(post.local.space, post.pe, {post.local.address, post.transaction.payload_bytes()});
    Finding finding{misuse,
                    fmt::format("the {} of {}, at {:#x} on PE {}{}, was written before its completion",
                                post.is_put() ? "source" : "destination", noun_for(post), raw(memory.address),
                                raw(post.pe), memory.name.empty() ? "" : " in " + memory.name),
                    {side_of(post)},
                    memory};
    if (completion)
      finding.sides.push_back({post.pe, completion, " completes it; the write came before this"});
    finding.cure = fmt::format("call {} before the buffer is written", call_that_completes(post));
    return finding;
  });
}

std::vector<Extent> Checker::allocate(ThreadId id, Extent block, const SharedSite& site) {
  if (!fits(raw(block.start), block.bytes, address_limit)) return {};
  return heap_.allocate(id.process, block, site);
}

void Checker::free(ThreadId id, Address start, const SharedSite& site, bool is_kept) {
  const Thread& thread = order_.advance(id);
  const HeapBlocks::Block* block = heap_.free(id.process, start, site, is_kept ? Epoch{} : thread.epoch());
  if (block == nullptr || is_kept || block->extent.bytes == 0) return;
  const Access freeing{block->extent, Use::store, thread.pe(), thread.epoch(), site, nullptr};
  history_.search(id.process, block->extent, by_transfer, [&](const Access& access) {
    const Post& post = *access.post;
    const bool is_remote = !is_local(access.use);
    // An initiator that is ahead may mean the next block at this address.
    if (is_remote && post.heap_changes >= block->freed_by && !post.is_stale) return true;
    // No PE polls a block that its peer has freed already.
    if (!is_ordered(id.process, access, freeing,
                    is_remote && post.is_stale ? thread.clock : thread.outlook()))
      heap_.report_freed(post, access.extent, freeing.pe, *block, "may be freed before it is complete");
    return false;
  });
}

void Checker::deregister(ThreadId id, NicAddress nic, RegionSlot slot, Place base, uint64_t bytes,
                         const SharedSite& site) {
  const Thread& thread = order_.advance(id);
  const VectorClock clock = thread.outlook();
  const Access ending{{base.address, bytes}, Use::store, thread.pe(), thread.epoch(), site, nullptr};
  history_.search(base.space, ending.extent, by_transfer, [&](const Access& access) {
    const Post& post = *access.post;
    const Transaction& transaction = post.transaction;
    const bool uses_it = is_local(access.use)
                             ? transaction.local_region == slot
                             : transaction.target == nic && transaction.remote_region == slot;
    if (!uses_it || is_ordered(base.space, access, ending, clock)) return true;
    findings_.add(Misuse::deregistered_handle, post.pe, post.site, site, [&] {
      return Finding{
          Misuse::deregistered_handle,
          fmt::format("PE {} uses memory at {:#x} on PE {} that may be deregistered before {} is complete",
                      raw(post.pe), raw(access.extent.start), raw(ending.pe), noun_for(post)),
          {side_of(post), {ending.pe, site, " deregistered it"}},
          memory_at(base.space, ending.pe, access.extent)};
    });
    return false;
  });
}

void Checker::sweep() {
  constexpr size_t slack = 8192;
  if (records() < std::min(2 * records_at_sweep_ + slack, records_max)) return;
  const VectorClock common = order_.common_knowledge();
  for (bool is_crowded = true; is_crowded;) {
    Time oldest_landing = order_.now();
    history_.drop([&](Space space, const Access& access) {
      if (access.epoch.time < horizon_ || order_.is_before(space, access, access.extent, common)) return true;
      if (access.post != nullptr && access.post->landed != 0)
        oldest_landing = std::min(oldest_landing, access.post->landed);
      return false;
    });
    order_.forget(common, horizon_, oldest_landing);
    is_crowded = records() > records_max / 2 + slack && horizon_ <= order_.now();
    if (is_crowded && horizon_ == 0)
      hooks_.say(
          fmt::format("warning: --check keeps up to {} accesses that no barrier has ordered, so it forgets "
                      "the oldest, and may miss races with those",
                      records_max));
    if (is_crowded) horizon_ += (order_.now() - horizon_) / 4 + 1;
  }
  records_at_sweep_ = records();
}

}  // namespace gnisim::checker

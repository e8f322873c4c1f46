#include "nic_sim/daemon/monitors/check_monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "nic_sim/engine/engine.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

using observe::Extent;
using observe::Finding;
using observe::Watched;

// A region of several ranges has offsets for addresses, so it is a space of its own.
uint64_t space_of(const Region& region) {
  return region.base != Address{} ? region.owner->token : raw(address_of(&region));
}

void add_pieces(Watched& watched, Extent whole, uint64_t stride, std::span<const uint64_t> offsets) {
  const Transaction& transaction = watched.transaction;
  const size_t first = watched.extents.size();
  for (size_t piece = 0; piece < std::max<size_t>(transaction.pieces, 1) && transaction.length != 0;
       ++piece) {
    const Address start = whole.start + (offsets.empty() ? piece * stride : offsets[piece]);
    if (watched.extents.size() > first &&
        watched.extents.back().start + watched.extents.back().bytes == start) {
      watched.extents.back().bytes += transaction.length;
    } else {
      watched.extents.push_back({whole.space, whole.owner, start, transaction.length, whole.writes,
                                 whole.is_atomic, whole.is_local});
    }
  }
}

void add_remote_extents(Watched& watched, const Region& region, std::span<const uint64_t> offsets) {
  const Transaction& transaction = watched.transaction;
  watched.remote = region.base + transaction.remote_offset;
  const bool is_atomic =
      transaction.action == Action::amo || (transaction.unit == Unit::fma && transaction.pieces == 0 &&
                                            engine::is_word(watched.remote, transaction.length));
  add_pieces(watched,
             {space_of(region), watched.target, watched.remote, 0, transaction.writes_remote(), is_atomic},
             transaction.remote_stride(), offsets);
  if (transaction.has(Transaction::sync_flag))
    watched.extents.push_back(
        {space_of(region), watched.target, region.base + transaction.first, sizeof(uint64_t), true, true});
}

void add_local_extents(Watched& watched, const Process& process) {
  const Transaction& transaction = watched.transaction;
  const Region* region = process.nic().region(transaction.local_region);
  if (region == nullptr && transaction.local_region != whole_process) return;
  watched.local = (region != nullptr ? region->base : Address{}) + transaction.local_offset;
  // FMA has read the source of a post that has no completion to wait for.
  const bool reads_later =
      transaction.action == Action::put && (transaction.unit == Unit::bte || watched.serial != 0);
  if (reads_later || transaction.writes_local()) {
    add_pieces(watched,
               {region != nullptr ? space_of(*region) : process.token, process.pe, watched.local, 0,
                transaction.writes_local(), false, true},
               transaction.local_stride(), {});
  }
}

// Gives 0 if the checker does not care, or the buffer cannot be read.
uint64_t digest_now(const Transfer& transfer, const Watched& watched) {
  const Transaction& transaction = transfer.transaction();
  engine::Window window;
  const bool is_known = watched.digest != 0 && !watched.is_settled &&
                        find_local_window(transfer.process, transaction, window).done();
  return is_known && engine::translate(window, window.credential, transaction.local_offset,
                                       transaction.local_span(), false) == Cause::none
             ? engine::digest_local(transaction, window)
             : 0;
}

// A process that is ending has no memory at all, which is no misuse of anyone.
bool is_ending(const AddressSpace& process) {
  return read_file(fmt::format("/proc/{}/cmdline", process.pid)).empty();
}

std::optional<std::pair<Misuse, const char*>> misuse_of(Cause cause) {
  switch (cause) {
    case Cause::stale_handle:
    case Cause::stale_virtual_handle: return {{Misuse::deregistered_handle, "has been deregistered"}};
    case Cause::no_page: return {{Misuse::unmapped_memory, "is not mapped any more"}};
    case Cause::out_of_bounds: return {{Misuse::bounds, "reaches beyond its registration"}};
    case Cause::read_only: return {{Misuse::permission, "is registered read-only"}};
    case Cause::wrong_ptag: return {{Misuse::permission, "belongs to another ptag"}};
    case Cause::no_remote_queue: return {{Misuse::permission, "has no queue for the remote event"}};
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<uint64_t> CheckMonitor::Word::read(Address address) const {
  const auto space = owner.lock();
  uint64_t now = 0;
  if (!space || space->memory().transfer(Direction::read, address, bytes,
                                         reinterpret_cast<std::byte*>(&now)) != Reach::ok)
    return std::nullopt;
  return now;
}

Watched* CheckMonitor::watched(const Transfer& transfer) const {
  const auto found = watched_.find(transfer.id);
  return found != watched_.end() ? found->second.get() : nullptr;
}

const Region* CheckMonitor::target_region(const Transfer& transfer) const {
  return router_.target_region(transfer.process.protection_domain(), transfer.transaction());
}

void CheckMonitor::on(const event::Posted& posted, ModelTime /*time*/) {
  if (posted.transfer == nullptr || posted.subject.traffic >= Traffic::ce) return;
  const Transfer& transfer = *posted.transfer;
  const Descriptor& descriptor = transfer.descriptor;
  const Transaction& transaction = descriptor.transaction;
  const Process& process = transfer.process;
  const auto added = watched_[transfer.id] =
      std::make_shared<Watched>(Watched{process.pe, posted.subject.to, process.token, descriptor.serial,
                                        descriptor.operation.id, process.site(descriptor.site), transaction});
  uint64_t& fences = fences_posted_[process.token];
  added->ordering = {&added->transaction, descriptor.promised_order(), descriptor.has(Descriptor::marked),
                     false, fences};
  fences += transaction.has(Transaction::fence) ? 1 : 0;
  added->digest = descriptor.digest;
  const Region* region = target_region(transfer);
  if (transaction.traffic() <= Traffic::amo) {
    if (region != nullptr) add_remote_extents(*added, *region, transfer.offsets);
    add_local_extents(*added, process);
  }
  checker_.post(added);
  if (region == nullptr || transaction.action != Action::amo) return;
  Word& word = words_[{space_of(*region), added->remote}];
  if (word.amos++ == 0) {
    word.owner = region->base != Address{} ? region->owner : nullptr;
    word.bytes = transaction.length;
    word.value = word.read(added->remote);
  }
  word.latest = added;
}

template <class Visit>
void CheckMonitor::for_each_word_written(const Watched& writer, Visit visit) {
  for (const Extent& extent : words_.empty() ? std::span<const Extent>() : writer.extents) {
    auto word = words_.lower_bound({extent.space, Address{round_down(raw(extent.start), sizeof(uint64_t))}});
    for (; extent.writes && word != words_.end() &&
           word->first < WordKey{extent.space, extent.start + extent.bytes};
         ++word)
      visit(word->second, word->first.second, word->second.read(word->first.second));
  }
}

void CheckMonitor::on(const event::StepBegins& step, ModelTime /*time*/) {
  Watched* landing = watched(step.transfer);
  if (landing == nullptr) return;
  if (step.is_first && !step.transfer.source.is_released)
    observe::Checker::begin_landing(*landing, digest_now(step.transfer, *landing));
  for_each_word_written(*landing, [&](const Word& word, Address address, std::optional<uint64_t> value) {
    if (!value || !word.value || value == word.value) return;
    const Watched& amo = *word.latest;
    findings_.add({Misuse::cpu_write_during_amo,
                   fmt::format("PE {} changed its word at {:#x} from {:#x} to {:#x} with a plain store, "
                               "while an AMO on it was in flight",
                               raw(amo.target), raw(address), *word.value, *value),
                   {amo.side()},
                   Finding::Memory{amo.target, address, word.bytes}});
  });
}

void CheckMonitor::on(const event::StepLanded& step, ModelTime /*time*/) {
  const Transaction& transaction = step.transfer.transaction();
  // The news comes before the landing, so that an operation is not its own news.
  if (transaction.writes_local()) checker_.note_news(step.transfer.process.token);
  if (transaction.action != Action::get || transaction.has(Transaction::remote_event))
    checker_.note_news(target_region(step.transfer)->owner->token);
  Watched* landing = watched(step.transfer);
  if (landing == nullptr) return;
  for_each_word_written(
      *landing, [](Word& word, Address /*address*/, std::optional<uint64_t> value) { word.value = value; });
  if (!step.is_last || landing->landed_at != 0) return;
  checker_.end_landing(*landing, transaction.writes_local() ? digest_now(step.transfer, *landing) : 0);
  release_word(*landing);
}

void CheckMonitor::release_word(const Watched& amo) {
  if (amo.transaction.action != Action::amo || amo.extents.empty() || amo.extents.front().is_local) return;
  if (const auto word = words_.find({amo.extents.front().space, amo.extents.front().start});
      word != words_.end() && --word->second.amos == 0)
    words_.erase(word);
}

void CheckMonitor::report_failure(const Transfer& transfer, Watched& failed, const engine::Outcome& outcome) {
  const auto misuse = misuse_of(outcome.cause);
  const bool is_remote = outcome.phase == Phase::target_request;
  const Nic* nic = is_remote ? router_.nic(transfer.transaction().target) : &transfer.process.nic();
  if (!misuse || nic == nullptr || !transfer.process.is_attached || is_ending(*transfer.process.space))
    return;
  const RegionSlot slot = is_remote ? failed.transaction.remote_region : failed.transaction.local_region;
  const uint64_t offset = is_remote ? failed.transaction.remote_offset : failed.transaction.local_offset;
  Finding::Memory memory{is_remote ? failed.target : failed.pe, Address{offset},
                         failed.transaction.payload_bytes()};
  std::optional<Finding::Side> other;
  if (misuse->first == Misuse::deregistered_handle) {
    // Without a former region the owner has ended, perhaps by a kill, and then that is the news.
    const FormerRegion* former = nic->former_region(slot);
    if (former == nullptr) return;
    memory = {former->owner, former->base + offset, memory.bytes};
    other = {former->owner, former->site, " deregistered it"};
  } else if (const Region* region = nic->region(slot)) {
    if (is_ending(*region->owner)) return;
    memory = {region->owner->pe, region->base + offset, memory.bytes};
    other = {region->owner->pe, region->site,
             fmt::format(" registered {} bytes at {:#x}", region->length, raw(region->base))};
  }
  if (is_remote) std::tie(failed.target, failed.remote) = std::pair(memory.owner, memory.address);
  Finding finding{misuse->first,
                  fmt::format("PE {} uses memory at {:#x} on PE {} that {}", raw(failed.pe),
                              raw(memory.address), raw(memory.owner), misuse->second),
                  {failed.side()},
                  memory};
  if (other) finding.sides.push_back(*other);
  findings_.add(finding);
}

void CheckMonitor::on(const event::StepsEnded& ended, ModelTime /*time*/) {
  const Transfer& transfer = ended.transfer;
  const auto entry = watched_.extract(transfer.id);
  if (!entry) return;
  Watched& done = *entry.mapped();
  if (ended.outcome.kind == engine::Outcome::Kind::failed && !transfer.fate.error)
    report_failure(transfer, done, ended.outcome);
  if (!transfer.result.status.ok() || done.landed_at == 0) observe::Checker::abandon(done);
  if (const Region* region =
          transfer.result.remote_overrun && !transfer.fate.overruns ? target_region(transfer) : nullptr) {
    findings_.add({Misuse::queue_overrun,
                   fmt::format("the queue of PE {} was full with {} events, and lost one", raw(done.target),
                               region->queue->place().capacity),
                   {done.side(), {done.target, region->site, " registered the memory with that queue"}}});
  }
  if (done.landed_at == 0) release_word(done);
}

void CheckMonitor::on(const event::CompletionSeen& seen, ModelTime /*time*/) {
  checker_.settle(seen.process.token, seen.serial, seen.digest, seen.site);
}

void CheckMonitor::on(const event::Allocated& allocated, ModelTime /*time*/) {
  checker_.note_symmetric_call(allocated.pe, pes_, allocated.call, allocated.site);
}

void CheckMonitor::on(const event::Misused& misused, ModelTime /*time*/) {
  const auto& [process, note] = misused;
  Finding finding{note.misuse, note.text, {{process.pe, process.site(note.site), ""}}};
  if (const SharedSite& earlier = process.site(note.other))
    finding.sides.insert(finding.sides.begin(), {process.pe, earlier, " posted it"});
  findings_.add(finding);
}

void CheckMonitor::on(const event::Detached& detached, ModelTime /*time*/) {
  checker_.forget(detached.process.token);
  fences_posted_.erase(detached.process.token);
  // The process's id may be another's from now on, so its words are not read any more.
  for (auto& [key, word] : words_) {
    if (key.first == detached.process.token) word.owner.reset();
  }
}

}  // namespace gnisim::daemon

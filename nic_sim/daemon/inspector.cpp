#include "nic_sim/daemon/inspector.hpp"

#include <fmt/format.h>

#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

using observe::Extent;
using observe::Finding;
using observe::Watched;

// The first few posts from a site to a target stay in flight this long, to meet those of other PEs.
constexpr uint32_t posts_lingering = 2;
constexpr std::chrono::milliseconds linger_time{2};
constexpr uint32_t never_awaited_tolerated = 1;

const Region* remote_region(const Machine& machine, const Flight& flight) {
  const Nic* nic = machine.nic(flight.transaction().target);
  return nic != nullptr && &nic->partition() == &flight.process().partition()
             ? nic->region(flight.transaction().remote_region)
             : nullptr;
}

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
  const Region* region = process.nic.region(transaction.local_region);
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

uint64_t digest_now(const Flight& flight) {
  engine::Window window;
  const bool is_known = flight.watched->digest != 0 && !flight.watched->is_settled &&
                        find_local_window(flight.process(), flight.transaction(), window).done();
  return is_known && engine::translate(window, window.credential, flight.transaction().local_offset,
                                       flight.transaction().local_span(), false) == Cause::none
             ? engine::digest_local(flight.transaction(), window)
             : 0;
}

std::optional<uint64_t> read_word(const Flight& flight, uint64_t space, Address address, uint64_t bytes) {
  const Process* owner = flight.process().partition().process_at(slot_of_token(static_cast<uint32_t>(space)));
  uint64_t value = 0;
  if (owner == nullptr || owner->token != space ||
      owner->memory().transfer(Direction::read, address, bytes, reinterpret_cast<std::byte*>(&value)) !=
          Reach::ok)
    return std::nullopt;
  return value;
}

// Then it has no memory at all.
bool is_ending(const Process& process) {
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

void Inspector::note_post(const Machine& machine, Flight& flight) {
  const Descriptor& descriptor = flight.descriptor;
  const Transaction& transaction = descriptor.transaction;
  const Process& process = flight.process();
  if (descriptor.operation.library != 0 || transaction.action == Action::reduce) return;
  const Order order = flight.is_order_optional() ? Order::none : transaction.order;
  flight.watched = std::make_shared<Watched>(
      Watched{process.pe, target_pe(machine, transaction), process.token, descriptor.serial,
              descriptor.operation.id, process.site(descriptor.site), transaction, order});
  Watched& watched = *flight.watched;
  watched.digest = descriptor.digest;
  const Region* region = remote_region(machine, flight);
  const bool is_transfer = transaction.traffic() <= Traffic::amo;
  if (region != nullptr && is_transfer) add_remote_extents(watched, *region, flight.offsets);
  if (is_transfer) add_local_extents(watched, process);
  checker_.post(flight.watched);
  if (!is_transfer) return;

  if (region != nullptr && transaction.action == Action::amo) {
    Word& word = words_[{space_of(*region), watched.remote}];
    if (word.amos++ == 0)
      word = {transaction.length, read_word(flight, space_of(*region), watched.remote, transaction.length),
              1};
    word.latest = flight.watched;
  }
  SiteHistory& history = sites_[{process.pe, watched.site.get()}];
  if (history.posts[watched.target]++ < posts_lingering)
    flight.fate.holds.push_back(
        {{}, std::chrono::ceil<Duration>(linger_time / flight.job().run().clock.scale)});
  flight.awaits_program = descriptor.serial != 0 && history.never_awaited <= never_awaited_tolerated;
}

void Inspector::note_never_awaited(const Flight& flight) {
  ++sites_[{flight.process().pe, flight.watched->site.get()}].never_awaited;
}

template <class Visit>
void Inspector::for_each_word_written(const Flight& flight, Visit visit) {
  for (const Extent& extent : words_.empty() ? std::span<Extent>() : flight.watched->extents) {
    auto word = words_.lower_bound({extent.space, Address{round_down(raw(extent.start), sizeof(uint64_t))}});
    for (; extent.writes && word != words_.end() &&
           word->first < WordKey{extent.space, extent.start + extent.bytes};
         ++word)
      visit(word->second, word->first.second,
            read_word(flight, extent.space, word->first.second, word->second.bytes));
  }
}

void Inspector::begin_step(Flight& flight, bool is_first) {
  if (!flight.watched) return;
  if (is_first && !flight.is_source_released)
    observe::Checker::begin_landing(*flight.watched, digest_now(flight));
  for_each_word_written(flight, [&](const Word& word, Address address, std::optional<uint64_t> value) {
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

void Inspector::end_step(Flight& flight, bool is_last) {
  const Transaction& transaction = flight.transaction();
  // First, so that an operation is not its own news.
  if (transaction.writes_local()) checker_.note_news(flight.process().token);
  if (transaction.action != Action::get || transaction.has(Transaction::remote_event))
    checker_.note_news(flight.target_token);
  if (!flight.watched) return;
  for_each_word_written(
      flight, [](Word& word, Address /*address*/, std::optional<uint64_t> value) { word.value = value; });
  if (!is_last || flight.watched->landed_at != 0) return;
  checker_.end_landing(*flight.watched, transaction.writes_local() ? digest_now(flight) : 0);
  release_word(*flight.watched);
}

void Inspector::release_word(const Watched& amo) {
  if (amo.transaction.action != Action::amo || amo.extents.empty() || amo.extents.front().is_local) return;
  if (const auto word = words_.find({amo.extents.front().space, amo.extents.front().start});
      word != words_.end() && --word->second.amos == 0)
    words_.erase(word);
}

void Inspector::report_failure(const Machine& machine, const Flight& flight, const engine::Outcome& outcome) {
  const auto misuse = misuse_of(outcome.cause);
  const bool is_remote = outcome.stage == Stage::target_request;
  const Nic* nic = is_remote ? machine.nic(flight.transaction().target) : &flight.process().nic;
  if (!misuse || nic == nullptr || !flight.process().attached || is_ending(flight.process())) return;
  Watched& watched = *flight.watched;
  const RegionSlot slot = is_remote ? watched.transaction.remote_region : watched.transaction.local_region;
  const uint64_t offset = is_remote ? watched.transaction.remote_offset : watched.transaction.local_offset;
  Finding::Memory memory{is_remote ? watched.target : watched.pe, Address{offset},
                         watched.transaction.payload_bytes()};
  std::optional<Finding::Side> other;
  if (misuse->first == Misuse::deregistered_handle) {
    // A process that has ended may have been killed, and that is the news then.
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
  if (is_remote) std::tie(watched.target, watched.remote) = std::pair(memory.owner, memory.address);
  Finding finding{misuse->first,
                  fmt::format("PE {} uses memory at {:#x} on PE {} that {}", raw(watched.pe),
                              raw(memory.address), raw(memory.owner), misuse->second),
                  {watched.side()},
                  memory};
  if (other) finding.sides.push_back(*other);
  findings_.add(finding);
}

void Inspector::note_end(const Machine& machine, Flight& flight, const engine::Outcome& outcome) {
  if (!flight.watched) return;
  Watched& watched = *flight.watched;
  if (outcome.kind == engine::Outcome::Kind::failed && !flight.fate.error)
    report_failure(machine, flight, outcome);
  if (!flight.status.ok() || watched.landed_at == 0) observe::Checker::abandon(watched);
  if (const Region* region =
          flight.remote_overrun && !flight.fate.overruns ? remote_region(machine, flight) : nullptr) {
    findings_.add(
        {Misuse::queue_overrun,
         fmt::format("the queue of PE {} was full with {} events, and lost one", raw(watched.target),
                     region->queue->place().capacity),
         {watched.side(), {watched.target, region->site, " registered the memory with that queue"}}});
  }
  if (watched.landed_at == 0) release_word(watched);
}

}  // namespace gnisim::daemon

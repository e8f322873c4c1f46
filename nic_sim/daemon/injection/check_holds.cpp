#include "nic_sim/daemon/injection/check_holds.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <tuple>

namespace gnisim::daemon {
namespace {

constexpr uint32_t posts_lingering = 2;
constexpr std::chrono::milliseconds linger_time{2};
// How long a post is held for a program that does not wait for it.
constexpr std::chrono::milliseconds patience{100};
// A site whose posts are not waited for more often than this may well send a signal that somebody spins on.
constexpr uint32_t never_awaited_tolerated = 1;
// A schedule must be fair in the end. An AMO that is always passed by the next on its word may be giving back
// a lock, which would then never be free.
constexpr uint32_t passings_tolerated = 16;

}  // namespace

CheckHolds::SiteHistory& CheckHolds::history_of(const Transfer& transfer) {
  return sites_[{transfer.process.pe, transfer.process.site(transfer.descriptor.site).get()}];
}

void CheckHolds::attend(Transfer& transfer) {
  JobTraffic& traffic = scheduler_.traffic();
  if (transfer.descriptor.operation.traffic(transfer.transaction()) > Traffic::amo || traffic.is_over) return;
  SiteHistory& history = history_of(transfer);
  if (history.posts[traffic.router.target_pe(transfer.transaction())]++ < posts_lingering)
    transfer.fate.holds.push_back({{}, std::chrono::ceil<Duration>(linger_time / traffic.clock.scale)});
  if (transfer.descriptor.serial == 0) return note_passing(transfer);
  if (history.never_awaited > never_awaited_tolerated || history.passed > passings_tolerated) return;
  transfer.bar(Transfer::Gate::program);
  const uint32_t token = transfer.process.token;
  Barred& barred = barred_[token];
  if (barred.transfers.empty())
    barred.patience = traffic.loop.at(transfer.posted + patience, [this, token] { release(token, false); });
  barred.transfers.push_back(&transfer);
}

void CheckHolds::note_passing(const Transfer& transfer) {
  const auto barred = barred_.find(transfer.process.token);
  if (barred == barred_.end() || transfer.transaction().action != Action::amo) return;
  const auto word_of = [](const Transaction& amo) {
    return std::tie(amo.action, amo.target, amo.remote_region, amo.remote_offset);
  };
  for (const Transfer* held : barred->second.transfers) {
    if (word_of(held->transaction()) == word_of(transfer.transaction())) ++history_of(*held).passed;
  }
}

void CheckHolds::release(uint32_t token, bool has_program_waited) {
  const auto released = barred_.extract(token);
  if (!released) return;
  std::set<SiteId> sites;
  for (Transfer* transfer : released.mapped().transfers) {
    if (!has_program_waited && sites.insert(transfer->descriptor.site).second)
      ++history_of(*transfer).never_awaited;
    scheduler_.unbar(*transfer, Transfer::Gate::program);
  }
}

}  // namespace gnisim::daemon

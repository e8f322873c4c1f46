#include "nic_sim/daemon/injection/check_holds.hpp"

#include <algorithm>
#include <chrono>
#include <set>

namespace gnisim::daemon {
namespace {

constexpr uint32_t posts_lingering = 2;
constexpr std::chrono::milliseconds linger_time{2};
// How long a post is held for a program that does not wait for it, on an idle host.
constexpr std::chrono::milliseconds patience{100};
// A site whose posts are not waited for more often than this may well send a signal that somebody spins on.
constexpr uint32_t never_awaited_tolerated = 1;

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
  if (transfer.descriptor.serial == 0 || history.never_awaited > never_awaited_tolerated) return;
  transfer.bar(Transfer::Gate::program);
  const uint32_t token = transfer.process.token;
  Barred& barred = barred_[token];
  if (barred.transfers.empty())
    barred.patience = traffic.loop.at(transfer.posted + patience, [this, token] { check_patience(token); });
  barred.transfers.push_back(&transfer);
}

void CheckHolds::check_patience(uint32_t token) {
  EventLoop& loop = scheduler_.traffic().loop;
  Barred& barred = barred_.at(token);
  const ModelTime end = barred.transfers.front()->posted + patience * crowding_();
  if (loop.now() >= end) return release(token, false);
  // It looks again before the end, since the host may be less crowded by then.
  barred.patience = loop.at(std::min(end, loop.now() + patience), [this, token] { check_patience(token); });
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

#include "nic_sim/daemon/monitors/census_taker.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {
namespace {

Effect effect_of(const Transaction& transaction) {
  if (transaction.accumulates()) return Effect::accumulates;
  return transaction.writes_local() ? Effect::reads : Effect::writes;
}

// A message goes to another place of its mailbox each time.
bool is_on_same_memory(const Transaction& one, const Transaction& other) {
  return one.action == other.action && one.target == other.target &&
         one.remote_region == other.remote_region && one.remote_offset == other.remote_offset &&
         one.length == other.length && !one.has(Transaction::message);
}

bool is_put(const Transaction& transaction) {
  return effect_of(transaction) == Effect::writes && !transaction.writes_local() && transaction.length != 0 &&
         !transaction.has(Transaction::message);
}

}  // namespace

std::optional<size_t> CensusTaker::visit(const faults::Subject& subject, std::string_view call,
                                         std::optional<Traffic> traffic) {
  if (subject.site == nullptr || subject.site->chain.empty()) return std::nullopt;
  const Pe to = traffic ? subject.to : no_pe;
  const auto [known, is_new] =
      indexes_.try_emplace({subject.site->chain, traffic ? "" : std::string(call), subject.from, to, traffic},
                           census_.sites.size());
  if (is_new) census_.sites.push_back({subject.site->chain, std::string(call), subject.from, to, traffic});
  ++census_.sites[known->second].visits;
  return known->second;
}

void CensusTaker::on(const event::RuleHit& hit, ModelTime /*time*/) {
  // A transfer that the NIC resends is hit once for each try.
  if (hit.rule == fault_) is_next_failed_ |= !std::exchange(census_.has_fault, true);
}

void CensusTaker::on(const event::Called& called, ModelTime /*time*/) {
  is_next_failed_ = false;
  const faults::Calls& calls = faults::calls_with_shortages();
  if (std::binary_search(calls.begin(), calls.end(), called.call)) visit(called.subject, called.call, {});
}

void CensusTaker::on(const event::Posted& posted, ModelTime /*time*/) {
  const bool is_failed = std::exchange(is_next_failed_, false);
  const faults::Subject& subject = posted.subject;
  const Transfer* transfer = posted.transfer;
  std::optional<size_t> unshared;
  std::optional<size_t>& index = transfer != nullptr && subject.operation != 0
                                     ? operations_[{transfer->process.token, subject.operation}][subject.to]
                                     : unshared;
  if (index) {
    if (!transfer->fate.error) note_making_up(*index, transfer->transaction());
    return;
  }
  index = visit(subject, subject.site != nullptr ? subject.site->call : "", subject.traffic);
  if (!index) return;
  SiteVisits& site = census_.sites[*index];
  const Visit made{*index, transfer != nullptr ? std::optional(transfer->transaction()) : std::nullopt,
                   census_.has_fault && !is_failed};
  site.effect = std::max(site.effect, made.transaction ? effect_of(*made.transaction) : Effect::writes);
  site.fetches |= made.transaction && made.transaction->writes_local();

  if (failed_ && census_.sites[failed_->site].from == subject.from &&
      !std::exchange(has_followed_failed_, true)) {
    const auto& [one, other] = std::tie(failed_->transaction, made.transaction);
    census_.is_repeated_at_once = one && other && is_on_same_memory(*one, *other) &&
                                  one->command == other->command && one->first == other->first;
  }
  if (is_failed) failed_ = made;
  if (transfer == nullptr || !transfer->fate.error) {
    under_way_.emplace(posted.id, made);
  } else if (transfer->fate.reaches_target && effect_of(*made.transaction) != Effect::reads) {
    note_done(made);
  }
}

void CensusTaker::on(const event::Landed& landed, ModelTime /*time*/) {
  if (const auto found = under_way_.extract(landed.id)) note_done(found.mapped());
}

void CensusTaker::on(const event::Completed& completed, ModelTime /*time*/) {
  under_way_.erase(completed.id);
}

void CensusTaker::on(const event::CompletionSeen& seen, ModelTime /*time*/) {
  if (seen.record.kind == Descriptor::Kind::retire)
    operations_.erase({seen.process.token, seen.record.operation.id});
}

void CensusTaker::note_making_up(size_t site, const Transaction& put) {
  if (!failed_ || !failed_->transaction || !is_put(put)) return;
  const Transaction& lost = *failed_->transaction;
  census_.sites[site].has_made_up |= put.target == lost.target && put.remote_region == lost.remote_region &&
                                     put.remote_offset < lost.remote_offset + lost.length &&
                                     lost.remote_offset < put.remote_offset + put.length;
}

void CensusTaker::note_done(const Visit& done) {
  SiteVisits& site = census_.sites[done.site];
  ++site.done;
  if (done.transaction && is_put(*done.transaction)) {
    const Place place{done.transaction->remote_region, done.transaction->remote_offset};
    if (done.is_since_fault && failed_) {
      note_making_up(done.site, *done.transaction);
      if (census_.sites[failed_->site].to == site.to && written_[failed_->site].contains(place))
        ++site.rewrites;
    }
    if (written_[done.site].insert(place).second) ++site.places;
  }
  if (!done.is_since_fault) return;
  ++site.done_since_fault;
  census_.is_redone |= failed_ && failed_->site == done.site && failed_->transaction && done.transaction &&
                       is_on_same_memory(*failed_->transaction, *done.transaction);
}

}  // namespace gnisim::daemon

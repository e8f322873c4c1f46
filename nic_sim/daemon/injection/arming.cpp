#include "nic_sim/daemon/injection/arming.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>

namespace gnisim::daemon {
namespace {

constexpr std::chrono::seconds counting_time{15};
// A simulated transfer through the daemon takes a hundred times as long as one past it.
constexpr uint64_t transfers_followed = 200'000;

void publish(Armed& armed, const faults::Coverage::Hits& hits, const std::vector<NicAddress>& node_of_pe,
             bool sees_all, TrafficMask extra) {
  // Nodes of other jobs stay armed, because no PE number tells them apart.
  std::array<uint64_t, nic_addresses_max / 64> targets{};
  targets.fill(~uint64_t{0});
  const auto bit_of = [](NicAddress node) { return uint64_t{1} << raw(node) % 64; };
  if (!sees_all) {
    for (const NicAddress node : node_of_pe) targets.at(raw(node) / 64) &= ~bit_of(node);
    for (size_t pe = 0; pe < node_of_pe.size(); ++pe)
      targets.at(raw(node_of_pe[pe]) / 64) |= hits.targets[pe] ? bit_of(node_of_pe[pe]) : 0;
  }
  std::array<uint64_t, call_bits / 64> calls{};
  for (const std::string_view call : hits.calls)
    calls.at(bit_of_call(call) / 64) |= uint64_t{1} << bit_of_call(call) % 64;
  std::copy(calls.begin(), calls.end(), armed.calls.begin());
  armed.refusals = hits.calls.empty() ? 0 : 1;
  for (size_t word = 0; word < targets.size(); ++word)
    armed.targets[word].store(targets[word], std::memory_order_relaxed);
  armed.traffic = (sees_all ? all_traffic : hits.traffic) | extra;
}

}  // namespace

void Arming::add(const Process& process) {
  processes_.at(raw(process.pe)).push_back(&process);
  arm(process);
}

void Arming::arm(const Process& process) const {
  const ModelTime now = traffic_.loop.now();
  faults::Coverage coverage = injector_.coverage(process.pe, traffic_.clock.read(now));
  for (faults::Coverage::Hits* hits : {&coverage.all, &coverage.open})
    hits->calls.insert(hits->calls.end(), policy_.seen_calls.begin(), policy_.seen_calls.end());
  const bool has_rules = !injector_.empty();

  const bool follows_all = policy_.follows_all ||
                           (policy_.follows_at_first && transfers_.at(raw(process.pe)) < transfers_followed);
  const bool sees_all = policy_.sees_all || follows_all;

  ProcessPage& page = process.page();
  page.wanted = policy_.wanted | (has_rules ? ProcessPage::retirements | ProcessPage::times : 0U) |
                (follows_all ? ProcessPage::sites | ProcessPage::times : 0U) |
                (coverage.needs_stacks ? ProcessPage::sites : 0U) |
                (coverage.awaits_fates ? ProcessPage::fates : 0U) |
                (coverage.has_wakes ? ProcessPage::wakes : 0U);
  publish(page.open, coverage.open, injector_.node_of_pe(), sees_all, 0);
  page.next_opening_ns =
      stamp_of(coverage.next_opening ? traffic_.clock.when(*coverage.next_opening) : end_of_time);
  publish(page.armed, coverage.all, injector_.node_of_pe(), sees_all,
          policy_.always_counts || now < counts_until_ ? counted_traffic : 0);
}

void Arming::arm(Pe pe) const {
  for (const Process* process : processes_.at(raw(pe))) arm(*process);
}

void Arming::arm_all() {
  if (!injector_.empty()) policy_.wanted |= policy_.wanted_after_rules;
  // The next change is found first, so that none falls between the arming and the timer.
  const ModelTime now = traffic_.loop.now();
  const auto next = injector_.next_change(traffic_.clock.read(now));
  for (uint32_t pe = 0; pe < pes(); ++pe) arm(Pe{pe});
  const ModelTime change = std::min(next ? traffic_.clock.when(*next) : end_of_time,
                                    counts_until_ > now ? counts_until_ : end_of_time);
  next_change_ = change != end_of_time ? traffic_.loop.at(change, [this] { arm_all(); }) : Timer();
}

bool Arming::follows_another(Pe pe) {
  if (!policy_.follows_at_first) return true;
  uint64_t& transfers = transfers_.at(raw(pe));
  if (++transfers == transfers_followed) arm(pe);
  return transfers <= transfers_followed;
}

void Arming::start_counting() {
  if (policy_.always_counts) return;
  counts_until_ = traffic_.loop.now() + counting_time;
  arm_all();
}

}  // namespace gnisim::daemon

#include "nic_sim/observe/wait_totals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>

#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {
namespace {

// A few PEs are named, and of more only their number.
std::string name_cause(WaitCause cause, const std::set<uint32_t>& pes) {
  constexpr size_t letters_max = 16;
  const std::string named = name_all("PE", pes);
  std::string whom = named.size() <= letters_max ? named : counted(pes.size(), "PE");
  switch (cause) {
    case WaitCause::transfer: return "own transfers to " + whom;
    case WaitCause::peer: return whom;
    default: return "what never came";
  }
}

}  // namespace

void WaitTotals::add(const WaitRecord& wait, uint32_t site) {
  Total& total = by_site_[site];
  const double time = wait.ended - wait.begun;
  total.site = site;
  total.time += time;
  // The last PE to come to a barrier waits only for the network.
  if (wait.cause != WaitCause::unknown && (wait.cause != WaitCause::peer || wait.awaited != wait.pe))
    total.by_cause[{wait.cause, wait.awaited}] += time;
  if (total.count++ == 0 || time > total.ended - total.begun)
    std::tie(total.pe, total.begun, total.ended) = std::tie(wait.pe, wait.begun, wait.ended);
}

// A PE with a large share stands alone, and the others of each cause together.
std::string WaitTotals::Total::whom() const {
  constexpr double large_share = 0.45;
  constexpr double least_share = 0.1;
  std::multimap<double, std::string, std::greater<>> parts;
  std::map<WaitCause, std::pair<double, std::set<uint32_t>>> others;
  for (const auto& [cause, part] : by_cause) {
    if (part >= large_share * time) {
      parts.emplace(part, name_cause(cause.first, {raw(cause.second)}));
    } else {
      others[cause.first].first += part;
      others[cause.first].second.insert(raw(cause.second));
    }
  }
  for (const auto& [cause, rest] : others) parts.emplace(rest.first, name_cause(cause, rest.second));
  std::vector<std::string> texts;
  for (const auto& [part, name] : parts) {
    if (part > least_share * time) texts.push_back(fmt::format("{} ({:.0f}%)", name, 100 * part / time));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::vector<const WaitTotals::Total*> WaitTotals::longest(size_t most) const {
  std::vector<const Total*> all;
  all.reserve(by_site_.size());
  for (const auto& [site, total] : by_site_) all.push_back(&total);
  std::stable_sort(all.begin(), all.end(),
                   [](const Total* one, const Total* other) { return one->time > other->time; });
  all.resize(std::min(all.size(), most));
  return all;
}

}  // namespace gnisim::observe

#include "nic_sim/observe/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t callers_shown = 8;

const MisuseInfo& info_of(const Finding& finding) { return misuses.at(raw(finding.misuse)); }
const char* severity_of(const Finding& finding) { return info_of(finding).is_error ? "error" : "warning"; }

std::string key_of(const SharedSite& site) {
  if (!site || site->callers.empty()) return "";
  return site->callers.front().file + ' ' + site->place;
}

}  // namespace

Lines Finding::lines() const {
  Lines lines = {fmt::format("{}: {}: {}", severity_of(*this), info_of(*this).name, printable(text))};
  for (const Side& side : sides) {
    lines.push_back(fmt::format("  PE {}: {}{}", raw(side.pe),
                                side.site && !side.site->call.empty() ? side.site->call : "a call",
                                side.text));
    for (size_t depth = 0; side.site && depth < std::min(side.site->callers.size(), callers_shown); ++depth)
      lines.push_back(fmt::format("      {} {}", depth == 0 ? "at" : "by",
                                  printable(describe(side.site->callers[depth]))));
  }
  lines.push_back(fmt::format("  To mend it, {}.", info_of(*this).cure));
  return lines;
}

Json Finding::json() const {
  Json finding = {{"kind", info_of(*this).name},
                  {"severity", severity_of(*this)},
                  {"text", text},
                  {"cure", info_of(*this).cure},
                  {"count", count},
                  {"pes", pes},
                  {"memory", nullptr},
                  {"sides", Json::array()}};
  if (memory)
    finding["memory"] = {{"pe", raw(memory->owner)},
                         {"address", fmt::format("{:#x}", raw(memory->address))},
                         {"bytes", memory->bytes}};
  for (const Side& side : sides) {
    const Site& site = side.site ? *side.site : Site({});
    finding["sides"].push_back({{"pe", raw(side.pe)},
                                {"call", site.call},
                                {"text", site.call + side.text},
                                {"place", site.place},
                                {"stack", json_of(site.callers)}});
  }
  return finding;
}

void Findings::add(Misuse misuse, Pe pe, const SharedSite& first, const SharedSite& second,
                   const std::function<Finding()>& make) {
  const std::array keys = {key_of(first), key_of(second)};
  const auto [known, is_new] =
      by_place_.try_emplace({misuse, std::min(keys[0], keys[1]), std::max(keys[0], keys[1])}, all_.size());
  if (is_new) all_.push_back(make());
  Finding& finding = all_[known->second];
  finding.pes.insert(raw(pe));
  if (is_new) {
    on_new_(finding);
  } else {
    ++finding.count;
  }
}

void Findings::add(const Finding& finding) {
  add(finding.misuse, finding.sides.at(0).pe, finding.sides[0].site,
      finding.sides.size() > 1 ? finding.sides[1].site : nullptr, [&] { return finding; });
}

Lines Findings::errors() const {
  Lines lines;
  for (const Finding& finding : all_) {
    std::set<std::string> places;
    for (const Finding::Side& side : finding.sides)
      places.insert(side.site ? side.site->place : "an unknown place");
    if (info_of(finding).is_error)
      lines.push_back(fmt::format("{} at {}", info_of(finding).name, fmt::join(places, " and ")));
  }
  return lines;
}

bool Findings::has_errors() const {
  return std::any_of(all_.begin(), all_.end(),
                     [](const Finding& finding) { return info_of(finding).is_error; });
}

std::string Findings::tally() const {
  if (all_.empty()) return "";
  uint64_t errors = 0;
  uint64_t times = 0;
  for (const Finding& finding : all_) {
    errors += info_of(finding).is_error ? 1 : 0;
    times += finding.count;
  }
  return fmt::format("--check found {} and {}, seen {} in all", counted(errors, "error"),
                     counted(all_.size() - errors, "warning"), counted(times, "time"));
}

Json Findings::json() const {
  Json all = Json::array();
  for (const Finding& finding : all_) all.push_back(finding.json());
  return all;
}

}  // namespace gnisim::observe

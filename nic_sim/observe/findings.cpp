#include "nic_sim/observe/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t callers_shown = 8;

std::string key_of(const SharedSite& site) {
  const SourceFrame* frame = own_frame(site);
  return frame != nullptr ? frame->file + ' ' + place_of(*frame) : "";
}

void add_lines(Lines& lines, const Finding::Side& side) {
  lines.push_back(fmt::format("  PE {}: {}{}", raw(side.pe),
                              side.name().empty() ? "a call" : printable(side.name()), side.text));
  for (size_t depth = 0; side.site && depth < std::min(side.site->callers.size(), callers_shown); ++depth)
    lines.push_back(
        fmt::format("      {} {}", depth == 0 ? "at" : "by", printable(describe(side.site->callers[depth]))));
}

Json side_json(const Finding::Side& side) {
  const Site& site = side.site ? *side.site : Site({});
  return {{"pe", raw(side.pe)},
          {"call", side.name()},
          {"text", side.name() + side.text},
          {"place", site.place},
          {"stack", json_of(site.callers)}};
}

}  // namespace

const SourceFrame* own_frame(const SharedSite& site) {
  if (!site || site->callers.empty()) return nullptr;
  const auto found = std::find_if(site->callers.begin(), site->callers.end(), [](const SourceFrame& frame) {
    return !frame.file.starts_with("/usr/include/") && !frame.file.starts_with("/usr/lib/") &&
           frame.file.find("/include/c++/") == std::string::npos;
  });
  return found != site->callers.end() ? &*found : &site->callers.front();
}

std::string Finding::Side::name() const {
  constexpr std::string_view stand_in = "__wrap_";
  if (!call.empty() || !site) return call;
  return site->call.substr(site->call.starts_with(stand_in) ? stand_in.size() : 0);
}

Lines Finding::lines() const {
  Lines lines = {fmt::format("{}: {}: {}", severity(), info().name, printable(text))};
  for (const Side& side : sides) add_lines(lines, side);
  if (last_synchronisation) add_lines(lines, *last_synchronisation);
  lines.push_back(fmt::format("  To mend it, {}.", printable(advice())));
  return lines;
}

Json Finding::json() const {
  Json finding = {{"kind", info().name},
                  {"severity", severity()},
                  {"text", text},
                  {"cure", advice()},
                  {"count", count},
                  {"pes", pes},
                  {"memory", nullptr},
                  {"sides", Json::array()},
                  {"last_synchronisation", last_synchronisation ? side_json(*last_synchronisation) : Json()}};
  if (memory)
    finding["memory"] = {{"pe", raw(memory->owner)},
                         {"address", fmt::format("{:#x}", raw(memory->address))},
                         {"bytes", memory->bytes},
                         {"name", memory->name}};
  for (const Side& side : sides) finding["sides"].push_back(side_json(side));
  return finding;
}

void Findings::add(Misuse misuse, Pe pe, const SharedSite& first, const SharedSite& second,
                   const std::function<Finding()>& make) {
  const auto [seen, are_sites_new] = by_sites_.try_emplace({misuse, first, second});
  bool is_new = false;
  if (are_sites_new) {
    Finding made = make();
    if (is_suppressed_ && is_suppressed_(made)) return;
    const std::array keys = {key_of(first), key_of(second)};
    seen->second =
        by_place_.try_emplace({misuse, std::min(keys[0], keys[1]), std::max(keys[0], keys[1])}, all_.size())
            .first->second;
    is_new = seen->second == all_.size();
    if (is_new) all_.push_back(std::move(made));
  }
  if (!seen->second) return;
  Finding& finding = all_[*seen->second];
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
    if (finding.info().is_error)
      lines.push_back(fmt::format("{} at {}", finding.info().name, fmt::join(places, " and ")));
  }
  return lines;
}

bool Findings::has_errors() const {
  return std::any_of(all_.begin(), all_.end(),
                     [](const Finding& finding) { return finding.info().is_error; });
}

std::string Findings::tally() const {
  if (all_.empty()) return "";
  uint64_t errors = 0;
  uint64_t times = 0;
  for (const Finding& finding : all_) {
    errors += finding.info().is_error ? 1 : 0;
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

#include "tools/gnisim/sweep/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>
#include <cstring>
#include <sstream>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::command {
namespace {

// From the outermost caller inwards, as a reader follows it, and as in "halo.c:42 > net.h:9".
std::string lines_of(const SweptSite& site) {
  std::string text;
  for (const std::string_view link : faults::split(site.chain, '<'))
    text.insert(0, text.empty() ? "" : " > ").insert(0, link);
  return observe::printable(text);
}

std::string_view name_of(Outcome outcome) { return outcome_names.at(raw(outcome)); }
std::string_view name_of(Failing failing) { return failing_names.at(raw(failing)); }

std::string tell(const SweptFault& fault) {
  return observe::printable(fmt::format("at {}, {}", fault.visit, fault.judged.text));
}

// XML must be UTF-8, which a file's name need not be.
std::string as_utf8(const std::string& text) { return observe::Json::parse(observe::dump(text)); }

}  // namespace

bool SweptSite::is_bad() const {
  return std::any_of(faults.begin(), faults.end(),
                     [](const auto& tried) { return command::is_bad(tried.second.judged.outcome); });
}

SweptSite& SweepResults::site(const SiteVisits& visits, bool is_in_handler) {
  const auto found = std::find_if(sites.begin(), sites.end(), [&](const SweptSite& known) {
    return known.chain == visits.chain && known.call == visits.call;
  });
  return found != sites.end() ? *found
                              : sites.emplace_back(SweptSite{visits.chain, visits.call, is_in_handler});
}

void SweepResults::sort() {
  std::stable_sort(sites.begin(), sites.end(), [](const SweptSite& one, const SweptSite& other) {
    return strverscmp(lines_of(one).c_str(), lines_of(other).c_str()) < 0;
  });
}

size_t SweepResults::count_bad_sites() const {
  return static_cast<size_t>(std::count_if(sites.begin(), sites.end(), std::mem_fn(&SweptSite::is_bad)));
}

size_t SweepResults::count(Outcome outcome) const {
  size_t all = 0;
  for (const SweptSite& each : sites) {
    for (const auto& [failing, fault] : each.faults) all += fault.judged.outcome == outcome ? 1 : 0;
  }
  return all;
}

std::string SweepResults::table() const {
  size_t call_width = std::strlen("Call");
  for (const SweptSite& each : sites) call_width = std::max(call_width, each.call.size());
  // The lines come last, since they may be of any length.
  const auto row = [&](std::string_view call, const std::array<std::string_view, 4>& cells,
                       const std::string& lines) {
    return fmt::format("{:{}}  {:15}  {:15}  {:15}  {:15}  {}\n", call, call_width, cells[0], cells[1],
                       cells[2], cells[3], lines);
  };
  std::string text = row("Call", {"Refused", "Lost request", "Lost response", "Unrecoverable"}, "Line");
  std::string details;
  const auto is_tried = [](const auto& fault) { return fault.second.judged.outcome != Outcome::not_tried; };
  for (const SweptSite& each : sites) {
    if (std::none_of(each.faults.begin(), each.faults.end(), is_tried)) continue;
    std::array<std::string_view, 4> cells = {"-", "-", "-", "-"};
    if (each.is_bad()) details += fmt::format("\n{} at {}\n", each.call, lines_of(each));
    for (const auto& [failing, fault] : each.faults) {
      cells.at(raw(failing)) = name_of(fault.judged.outcome);
      if (is_bad(fault.judged.outcome))
        details += fmt::format("  {}: {}: {}\n    {}\n", name_of(failing), name_of(fault.judged.outcome),
                               tell(fault), fault.replay);
    }
    text += row(each.call, cells, lines_of(each) + (each.is_in_handler ? " (in error handling)" : ""));
  }
  return text + details;
}

std::string SweepResults::junit(const std::string& program) const {
  using boost::property_tree::ptree;
  ptree document;
  ptree& all = document.add_child("testsuites", {});
  all.put("<xmlattr>.name", "gnisim sweep");
  ptree& suite = all.add_child("testsuite", {});
  suite.put("<xmlattr>.name", as_utf8(observe::printable(program)));
  std::map<std::string, size_t> counts = {{"tests", 0}, {"failures", 0}, {"errors", 0}, {"skipped", 0}};
  for (const SweptSite& each : sites) {
    for (const auto& [failing, fault] : each.faults) {
      const Outcome outcome = fault.judged.outcome;
      ptree& test = suite.add_child("testcase", {});
      ++counts["tests"];
      test.put("<xmlattr>.classname", as_utf8(lines_of(each)));
      test.put("<xmlattr>.name", fmt::format("{}: {}", each.call, name_of(failing)));
      test.put("<xmlattr>.time", fmt::format("{:.3f}", std::chrono::duration<double>(fault.time).count()));
      if (is_bad(outcome)) {
        ++counts["failures"];
        test.put("failure", as_utf8(fmt::format("To repeat it: {}\nIts output is in {}", fault.replay,
                                                observe::printable(fault.log))));
        test.put("failure.<xmlattr>.type", name_of(outcome));
        test.put("failure.<xmlattr>.message", as_utf8(fmt::format("{}: {}", name_of(outcome), tell(fault))));
      } else if (outcome >= Outcome::not_reached) {
        ++counts["skipped"];
        test.put("skipped.<xmlattr>.message", name_of(outcome));
      } else {
        test.put("system-out", name_of(outcome));
      }
    }
  }
  for (const auto& [name, number] : counts) {
    for (ptree* counted : {&all, &suite}) counted->put("<xmlattr>." + name, number);
  }
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

std::string SweepResults::json() const {
  observe::Json all = {{"runs", runs}, {"faults", failing_names}, {"sites", observe::Json::array()}};
  for (const SweptSite& each : sites) {
    observe::Json cells(failing_names.size(), nullptr);
    for (const auto& [failing, fault] : each.faults) {
      observe::Json& cell = cells[raw(failing)] = {{"outcome", name_of(fault.judged.outcome)}};
      if (is_bad(fault.judged.outcome)) cell.update({{"text", tell(fault)}, {"replay", fault.replay}});
    }
    all["sites"].push_back({{"lines", lines_of(each)},
                            {"call", each.call},
                            {"in_handler", each.is_in_handler},
                            {"faults", cells}});
  }
  return observe::dump(all);
}

}  // namespace gnisim::command

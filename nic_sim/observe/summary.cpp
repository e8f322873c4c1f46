#include "nic_sim/observe/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t first_hits_kept = 5;
constexpr size_t sites_in_short_form = 5;
constexpr size_t sites_in_full_form = 25;

constexpr size_t waits_in_short_form = 3;
constexpr size_t links_in_full_form = 10;
constexpr size_t segments_drawn_max = 20'000;

// As in "dmapp_put at put.h:9 from halo.c:42".
template <class Record>
std::string site_of(const Record& record) {
  return record.call + " at " + record.place + (record.callers.empty() ? "" : " from " + record.callers);
}

struct PathTotals {
  using Step = std::pair<CriticalPath::Part, std::optional<uint32_t>>;

  explicit PathTotals(const std::vector<CriticalPath::Segment>& path) {
    std::map<Step, double> by_step;
    for (const CriticalPath::Segment& segment : path) {
      const double length = segment.end - segment.begin;
      time += length;
      by_part.at(raw(segment.part)) += length;
      by_step[{segment.part, segment.site}] += length;
    }
    steps.assign(by_step.begin(), by_step.end());
    std::stable_sort(steps.begin(), steps.end(),
                     [](const auto& one, const auto& other) { return one.second > other.second; });
    steps.resize(std::min(steps.size(), sites_in_full_form));
  }

  double time = 0;
  std::array<double, CriticalPath::part_names.size()> by_part{};
  // The longest first.
  std::vector<std::pair<Step, double>> steps;
};

std::string describe(const PathTotals::Step& step, const std::vector<std::string>& names) {
  constexpr std::array leads = {"computing after ", "the network, in ", "waiting in "};
  return step.second ? leads.at(raw(step.first)) + names[*step.second] : "computing before the first wait";
}

}  // namespace

Summary::Summary(JobTitle title)
    : title_(std::move(title)),
      pes_per_row_(std::max(1U, (title_.pes + cells_max - 1) / cells_max)),
      rows_(std::max(1U, (title_.pes + pes_per_row_ - 1) / pes_per_row_)),
      pairs_(size_t{rows_} * rows_),
      lives_(title_.pes),
      transfers_(title_.pes),
      waits_(title_.pes),
      hits_(title_.pes),
      path_(title_.pes) {
  if (title_.layout) links_.emplace(*title_.layout);
}

void Summary::note_times(double begin, double end) {
  start_ = std::min(start_.value_or(begin), begin);
  end_ = std::max(end_, end);
}

uint32_t Summary::number_of(std::string name) {
  const auto [known, is_new] = numbers_.try_emplace(std::move(name), names_.size());
  if (is_new) names_.push_back(known->first);
  return known->second;
}

void Summary::add(const TransferRecord& transfer) {
  Kind& kind = kinds_.at(raw(transfer.traffic));
  kind.add(transfer.bytes);
  kind.failed += transfer.status.empty() ? 0 : 1;
  ++kind.sizes.at(std::bit_width(std::max<uint64_t>(transfer.bytes, 1) - 1));
  const double nanoseconds = std::max(1.0, (transfer.completed - transfer.posted) * 1e3);
  ++kind.latencies.at(static_cast<size_t>(std::min<double>(4 * std::log2(nanoseconds), latency_steps - 1)));
  if (raw(transfer.to) < title_.pes)
    pairs_[size_t{row_of(transfer.from)} * rows_ + row_of(transfer.to)].add(transfer.bytes);
  const uint32_t site = number_of(site_of(transfer));
  sites_[site].add(transfer.bytes);
  note_times(transfer.posted, transfer.completed);
  transfers_.add(transfer.from, transfer.posted, transfer.completed, site, transfer.to);
  if (links_) links_->add(transfer);
}

void Summary::add(const Hit& hit) {
  Faults& faults = faults_[hit.rule];
  ++faults.count;
  if (faults.first.size() < first_hits_kept) faults.first.push_back(hit);
  note_times(hit.time, hit.time);
  hits_.add(hit.from, hit.time, hit.time, number_of(hit.rule), no_pe);
}

void Summary::add(const WaitRecord& wait) {
  // Other threads often wait for the whole run, and hold nobody up.
  if (raw(wait.pe) >= title_.pes || wait.thread != 0) return;
  const uint32_t site = number_of(site_of(wait));
  note_times(wait.begun, wait.ended);
  waits_.add(wait.pe, wait.begun, wait.ended, site, wait.awaited);
  wait_totals_.add(wait, site);
  path_.add(wait, site);
  if (wait.cause == WaitCause::unfinished) unfinished_[site].insert(raw(wait.pe));
}

void Summary::add(const Life& life) {
  if (raw(life.pe) >= title_.pes) return;
  note_times(life.begun, life.ended);
  // A PE may run one program after another.
  std::optional<Life>& whole = lives_[raw(life.pe)];
  whole = {life.pe, whole ? whole->begun : life.begun, life.ended, life.has_exited};
}

double Summary::time_of_all_pes() const {
  double time = 0;
  for (const auto& life : lives_) time += life ? life->ended - life->begun : 0;
  return time;
}

double Summary::Kind::latency_below(double share) const {
  size_t step = 0;
  for (uint64_t seen = latencies[0]; static_cast<double>(seen) < share * static_cast<double>(count);)
    seen += latencies.at(++step);
  return std::exp2((static_cast<double>(step) + 0.5) / 4) / 1e3;
}

std::vector<std::pair<uint32_t, Summary::Amount>> Summary::busiest_sites(size_t most) const {
  std::vector<std::pair<uint32_t, Amount>> sites(sites_.begin(), sites_.end());
  std::stable_sort(sites.begin(), sites.end(), [](const auto& left, const auto& right) {
    return left.second.count > right.second.count;
  });
  sites.resize(std::min(sites.size(), most));
  return sites;
}

Lines Summary::lines(const Ending& ending) const {
  Lines lines = {fmt::format("job {}, {} on {}: {} after {}", title_.id, printable(title_.program),
                             counted(title_.pes, "PE"), printable(ending.text),
                             format_microseconds(end_ - start_.value_or(0)))};
  sites_.empty() ? lines.push_back("  it moved nothing over the network") : add_traffic_lines(lines);
  add_time_lines(lines);
  for (const auto& [rule, faults] : faults_)
    lines.push_back(fmt::format("  {} of '{}'", counted(faults.count, "hit"), printable(rule)));
  return lines;
}

void Summary::add_traffic_lines(Lines& lines) const {
  lines.push_back(
      fmt::format("  {:9}{:>10}{:>12}{:>8}{:>11}{:>11}", "", "transfers", "data", "failed", "median", "99%"));
  for (size_t traffic = 0; traffic < kinds_.size(); ++traffic) {
    if (const Kind& kind = kinds_[traffic]; kind.count != 0) {
      lines.push_back(fmt::format("  {:9}{:>10}{:>12}{:>8}{:>11}{:>11}", traffic_names[traffic], kind.count,
                                  format_bytes(static_cast<double>(kind.bytes)), kind.failed,
                                  format_microseconds(kind.latency_below(0.5)),
                                  format_microseconds(kind.latency_below(0.99))));
    }
  }
  const auto busiest =
      std::max_element(pairs_.begin(), pairs_.end(),
                       [](const Amount& left, const Amount& right) { return left.bytes < right.bytes; });
  if (const auto cell = static_cast<uint32_t>(busiest - pairs_.begin());
      pes_per_row_ == 1 && busiest->bytes != 0)
    lines.push_back(fmt::format("  busiest pair: PE {} with PE {}, {}", cell / rows_, cell % rows_,
                                format_bytes(static_cast<double>(busiest->bytes))));
  for (const LinkLoads::Load& load : links_ ? links_->busiest(1) : std::vector<LinkLoads::Load>()) {
    lines.push_back(fmt::format(
        "  busiest link: {}, {}{}", load.name, format_bytes(static_cast<double>(load.bytes)),
        title_.clock == "timing" ? fmt::format(", busy for {:.0f}%", 100 * load.busy / (end_ - *start_))
                                 : ""));
  }
  for (const auto& [site, amount] : busiest_sites(sites_in_short_form))
    lines.push_back(fmt::format("  {} by {}", counted(amount.count, "transfer"), printable(names_[site])));
}

void Summary::add_time_lines(Lines& lines) const {
  const double all_time = time_of_all_pes();
  for (const WaitTotals::Total* total : wait_totals_.longest(waits_in_short_form)) {
    if (all_time == 0 || total->time < all_time / 100) break;
    const std::string whom = total->whom();
    lines.push_back(fmt::format("  the PEs wait {:.0f}% of the time in {}{}", 100 * total->time / all_time,
                                printable(names_[total->site]), whom.empty() ? "" : ", for " + whom));
  }
  const PathTotals path(path_.follow(lives_));
  if (path.time == 0) return;
  const auto share = [&](double time) { return 100 * time / path.time; };
  lines.push_back(fmt::format("  critical path{}: {:.0f}% computing, {:.0f}% network, {:.0f}% other waiting",
                              path_.cut_at() ? " of the first " + format_microseconds(path.time) : "",
                              share(path.by_part[0]), share(path.by_part[1]), share(path.by_part[2])));
  lines.push_back(fmt::format("  {:.0f}% of it is {}", share(path.steps[0].second),
                              printable(describe(path.steps[0].first, names_))));
}

void Summary::add_time_json(Json& all) const {
  const double start = start_.value_or(0);
  all["names"] = names_;
  all["timeline"] = {
      {"transfers", transfers_.json(start)}, {"waits", waits_.json(start)}, {"hits", hits_.json(start)}};
  for (const char* list : {"lives", "waits", "unfinished", "links"}) all[list] = Json::array();
  for (const auto& life : lives_)
    all["lives"].push_back(life ? Json{life->begun - start, life->ended - start} : Json());
  all["time_of_all_pes"] = time_of_all_pes();
  for (const WaitTotals::Total* total : wait_totals_.longest(sites_in_full_form)) {
    all["waits"].push_back(
        {{"site", total->site},
         {"time", total->time},
         {"count", total->count},
         {"whom", total->whom()},
         {"longest",
          {{"pe", raw(total->pe)}, {"begin", total->begun - start}, {"end", total->ended - start}}}});
  }
  for (const auto& [site, pes] : unfinished_)
    all["unfinished"].push_back({{"site", site}, {"pes", name_all("PE", pes)}});
  for (const LinkLoads::Load& load :
       links_ ? links_->busiest(links_in_full_form) : std::vector<LinkLoads::Load>())
    all["links"].push_back(
        {{"name", load.name}, {"count", load.count}, {"bytes", load.bytes}, {"busy", load.busy}});

  const std::vector<CriticalPath::Segment> segments = path_.follow(lives_);
  const PathTotals totals(segments);
  Json& path = all["path"] = {{"time", totals.time},
                              {"parts", totals.by_part},
                              {"is_cut", path_.cut_at().has_value()},
                              {"steps", Json::array()},
                              {"points", Json::array()}};
  for (const auto& [step, time] : totals.steps)
    path["steps"].push_back({{"part", CriticalPath::part_names.at(raw(step.first))},
                             {"text", describe(step, names_)},
                             {"time", time}});
  // The line that the timeline draws. The shortest segments are left out of a long path.
  const double shortest = segments.size() > segments_drawn_max ? totals.time / segments_drawn_max : 0;
  for (const CriticalPath::Segment& segment : segments) {
    const bool is_crossing = segment.part == CriticalPath::Part::network;
    if (segment.end - segment.begin >= shortest)
      path["points"].push_back(
          {raw(segment.pe), (is_crossing ? segment.end : segment.begin) - start, segment.end - start});
  }
}

Json Summary::json() const {
  Json all = {{"job", title_.id},
              {"program", title_.program},
              {"chip", title_.chip},
              {"pes", title_.pes},
              {"seed", std::to_string(title_.seed)},
              {"start", start_.value_or(0)},
              {"end", end_},
              {"rows", rows_},
              {"pes_per_row", pes_per_row_},
              {"clock", title_.clock}};
  add_time_json(all);
  for (const char* list : {"kinds", "pair_counts", "pair_bytes", "sites", "faults"})
    all[list] = Json::array();
  for (size_t traffic = 0; traffic < kinds_.size(); ++traffic) {
    if (const Kind& kind = kinds_[traffic]; kind.count != 0) {
      all["kinds"].push_back({{"name", traffic_names[traffic]},
                              {"count", kind.count},
                              {"bytes", kind.bytes},
                              {"failed", kind.failed},
                              {"median", kind.latency_below(0.5)},
                              {"slow", kind.latency_below(0.99)},
                              {"sizes", kind.sizes},
                              {"latencies", kind.latencies}});
    }
  }
  for (const Amount& pair : pairs_) {
    all["pair_counts"].push_back(pair.count);
    all["pair_bytes"].push_back(pair.bytes);
  }
  for (const auto& [site, amount] : busiest_sites(sites_in_full_form))
    all["sites"].push_back({{"site", names_[site]}, {"count", amount.count}, {"bytes", amount.bytes}});
  for (const auto& [rule, faults] : faults_) {
    Json first = Json::array();
    for (const Hit& hit : faults.first)
      first.push_back({{"pe", raw(hit.from)}, {"time", hit.time}, {"place", hit.place}});
    all["faults"].push_back({{"rule", rule}, {"count", faults.count}, {"first", first}});
  }
  return all;
}

}  // namespace gnisim::observe

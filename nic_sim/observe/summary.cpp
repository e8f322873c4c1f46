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

}  // namespace

Summary::Summary(JobTitle title)
    : title_(std::move(title)),
      pes_per_row_(std::max(1U, (title_.pes + cells_max - 1) / cells_max)),
      rows_(std::max(1U, (title_.pes + pes_per_row_ - 1) / pes_per_row_)),
      pairs_(size_t{rows_} * rows_),
      posts_(size_t{rows_} * cells_max),
      hits_(posts_.size()) {}

size_t Summary::column_of(double time) {
  // Events come in about the order of their completions, so the first is near the start.
  if (!start_) start_ = time;
  end_ = std::max(end_, time);
  for (; time - *start_ >= column_time_ * cells_max; column_time_ *= 2) {
    for (auto* cells : {&posts_, &hits_}) {
      for (size_t cell = 0; cell < cells->size(); ++cell) {
        const uint64_t moved = std::exchange((*cells)[cell], 0);
        (*cells)[round_down(cell, cells_max) + cell % cells_max / 2] += moved;
      }
    }
  }
  return static_cast<size_t>(std::max(0.0, time - *start_) / column_time_);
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
  const size_t column = column_of(transfer.posted);
  ++posts_[size_t{row_of(transfer.from)} * cells_max + column];
  column_of(transfer.completed);
  sites_[transfer.call + " at " + transfer.place].add(transfer.bytes);
}

void Summary::add(const Hit& hit) {
  Faults& faults = faults_[hit.rule];
  ++faults.count;
  if (faults.first.size() < first_hits_kept) faults.first.push_back(hit);
  const size_t column = column_of(hit.time);
  ++hits_[size_t{row_of(hit.from)} * cells_max + column];
}

double Summary::Kind::latency_below(double share) const {
  size_t step = 0;
  for (uint64_t seen = latencies[0]; static_cast<double>(seen) < share * static_cast<double>(count);)
    seen += latencies.at(++step);
  return std::exp2((static_cast<double>(step) + 0.5) / 4) / 1e3;
}

std::vector<std::pair<std::string, Summary::Amount>> Summary::busiest_sites(size_t most) const {
  std::vector<std::pair<std::string, Amount>> sites(sites_.begin(), sites_.end());
  std::stable_sort(sites.begin(), sites.end(), [](const auto& left, const auto& right) {
    return left.second.count > right.second.count;
  });
  sites.resize(std::min(sites.size(), most));
  return sites;
}

Lines Summary::lines() const {
  if (!start_) return {fmt::format("job {} moved nothing over the network", title_.id)};
  Lines lines = {
      fmt::format("job {}, {} on {}: traffic for {}", title_.id, printable(title_.program),
                  counted(title_.pes, "PE"), format_microseconds(end_ - *start_)),
      fmt::format("  {:9}{:>10}{:>12}{:>8}{:>11}{:>11}", "", "transfers", "data", "failed", "median", "99%")};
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
  for (const auto& [site, amount] : busiest_sites(sites_in_short_form))
    lines.push_back(fmt::format("  {} by {}", counted(amount.count, "transfer"), printable(site)));
  for (const auto& [rule, faults] : faults_)
    lines.push_back(fmt::format("  {} of '{}'", counted(faults.count, "hit"), printable(rule)));
  return lines;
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
              {"columns", cells_max},
              {"column_time", column_time_},
              {"posts", posts_},
              {"hits", hits_}};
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
    all["sites"].push_back({{"site", site}, {"count", amount.count}, {"bytes", amount.bytes}});
  for (const auto& [rule, faults] : faults_) {
    Json first = Json::array();
    for (const Hit& hit : faults.first)
      first.push_back({{"pe", raw(hit.from)}, {"time", hit.time}, {"place", hit.place}});
    all["faults"].push_back({{"rule", rule}, {"count", faults.count}, {"first", first}});
  }
  return all;
}

}  // namespace gnisim::observe

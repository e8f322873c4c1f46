// Adds a job's records up, in bounded memory.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <unordered_map>

#include "nic_sim/observe/critical_path.hpp"
#include "nic_sim/observe/link_loads.hpp"
#include "nic_sim/observe/timeline.hpp"
#include "nic_sim/observe/wait_totals.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {

class Summary {
 public:
  explicit Summary(JobTitle title);

  void add(const TransferRecord& transfer);
  void add(const Hit& hit);
  void add(const WaitRecord& wait);
  void add(const Life& life);

  // The short form, and all of it.
  Lines lines(const Ending& ending) const;
  nlohmann::ordered_json json() const;

 private:
  // The heat map has at most this many rows and columns.
  static constexpr uint32_t cells_max = 256;
  // Four to each doubling, from a nanosecond.
  static constexpr size_t latency_steps = size_t{4} * 48;

  struct Amount {
    uint64_t count = 0;
    uint64_t bytes = 0;

    void add(uint64_t more_bytes) {
      ++count;
      bytes += more_bytes;
    }
  };

  struct Kind : Amount {
    double latency_below(double share) const;

    uint64_t failed = 0;
    // By the bits that the size less 1 needs.
    std::array<uint64_t, 65> sizes{};
    std::array<uint64_t, latency_steps> latencies{};
  };

  struct Faults {
    uint64_t count = 0;
    std::vector<Hit> first;
  };

  uint32_t row_of(Pe pe) const { return std::min(raw(pe) / pes_per_row_, rows_ - 1); }
  void note_times(double begin, double end);
  uint32_t number_of(std::string name);
  std::vector<std::pair<uint32_t, Amount>> busiest_sites(size_t most) const;
  double time_of_all_pes() const;
  void add_traffic_lines(Lines& lines) const;
  void add_time_lines(Lines& lines) const;
  void add_time_json(nlohmann::ordered_json& all) const;

  JobTitle title_;
  uint32_t pes_per_row_;
  uint32_t rows_;
  std::array<Kind, traffic_names.size()> kinds_;
  // By the initiator's row, then the target's.
  std::vector<Amount> pairs_;
  std::optional<double> start_;
  double end_ = 0;
  // The names of sites and rules, by their numbers.
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::map<uint32_t, Amount> sites_;
  // By PE.
  std::vector<std::optional<Life>> lives_;
  Timeline transfers_;
  Timeline waits_;
  Timeline hits_;
  WaitTotals wait_totals_;
  CriticalPath path_;
  // By site: the PEs that were waiting there at the end.
  std::map<uint32_t, std::set<uint32_t>> unfinished_;
  std::optional<LinkLoads> links_;
  std::map<std::string, Faults> faults_;
};

}  // namespace gnisim::observe

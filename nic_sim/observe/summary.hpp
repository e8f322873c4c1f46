// Adds a job's events up, in memory that does not grow with their number.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "nic_sim/model/records.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {

class Summary {
 public:
  explicit Summary(JobTitle title);

  void add(const TransferRecord& transfer);
  void add(const Hit& hit);

  // The short form, and all of it.
  Lines lines() const;
  nlohmann::ordered_json json() const;

 private:
  // The heat map and the timeline have at most this many rows and columns.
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
  size_t column_of(double time);
  std::vector<std::pair<std::string, Amount>> busiest_sites(size_t most) const;

  JobTitle title_;
  uint32_t pes_per_row_;
  uint32_t rows_;
  std::array<Kind, traffic_names.size()> kinds_;
  // By the initiator's row, then the target's.
  std::vector<Amount> pairs_;
  // By row, then by column of time. The columns widen as time goes on.
  std::vector<uint64_t> posts_;
  std::vector<uint64_t> hits_;
  double column_time_ = 0.01;
  std::optional<double> start_;
  double end_ = 0;
  std::map<std::string, Amount> sites_;
  std::map<std::string, Faults> faults_;
};

}  // namespace gnisim::observe

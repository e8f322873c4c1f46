// The chain of computations and transfers that has decided how long a job took.
//
// It is followed back from the PE that was the last to do anything. At the end of each wait it crosses to
// whoever has ended that wait, at the time at which that one acted.
#pragma once

#include <optional>
#include <vector>

#include "nic_sim/model/records.hpp"

namespace gnisim::observe {

class CriticalPath {
 public:
  // A wait of no known cause is neither computation nor the network's.
  enum class Part : uint8_t { computing, network, waiting };
  static constexpr std::array<std::string_view, 3> part_names = {"computing", "network", "waiting"};

  struct Segment {
    Pe pe;
    double begin;
    double end;
    Part part;
    // Of the wait, or for a computation of the one before it. It is empty at a PE's start.
    std::optional<uint32_t> site;
  };

  explicit CriticalPath(uint32_t pes) : waits_(pes) {}

  // A PE's waits come in the order of time.
  void add(const WaitRecord& wait, uint32_t site);
  // It is set if there were too many waits to keep, and the path ends there.
  std::optional<double> cut_at() const { return cut_at_; }

  // In the order of time. `lives` is by PE.
  std::vector<Segment> follow(const std::vector<std::optional<Life>>& lives) const;

 private:
  struct Wait {
    double begun;
    double ended;
    double caused;
    uint32_t site;
    // Where the path goes on; no_pe if the cause is not known.
    Pe origin;
    bool is_unfinished;
  };

  std::vector<std::vector<Wait>> waits_;
  size_t count_ = 0;
  std::optional<double> cut_at_;
};

}  // namespace gnisim::observe

// What each PE has done over time, in bounded memory.
//
// When a PE has too many spans, those that lie closest together are joined. So a long hold stays one span,
// and takes no detail from the rest of the run.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::observe {

// Times are microseconds.
struct Span {
  double begin = 0;
  double end = 0;
  // How much of that the parts fill, and how many they are.
  double busy = 0;
  uint64_t count = 1;
  // Of the part that fills most.
  uint32_t site = 0;
  Pe peer = no_pe;
};

class Timeline {
 public:
  explicit Timeline(uint32_t pes);

  // A PE's spans come in about the order of their ends. Those that overlap are joined.
  void add(Pe pe, double begin, double end, uint32_t site, Pe peer);
  const std::vector<Span>& spans_of(Pe pe) const { return spans_.at(raw(pe)); }

  // For each PE a flat list, with six numbers for a span: its begin after the last span's and its length, in
  // nanoseconds; the percentage that is filled; its count, site and peer.
  nlohmann::ordered_json json(double start) const;

 private:
  size_t spans_max_;
  std::vector<std::vector<Span>> spans_;
};

}  // namespace gnisim::observe

// The ranks of the job, and their places in the simulated machine. They are known before BGML starts.
#pragma once

#include <array>
#include <vector>

#include "errors.hpp"

namespace gnisim::bgml {

// It keeps PMI running for as long as it lives. BGML programs often never finalize, which must not leave PMI
// open.
struct PmiScope {
  explicit PmiScope(const char* call);
  PmiScope(const PmiScope&) = delete;
  ~PmiScope();
};

struct Machine {
  // x, y, z and t. Several nodes share a router, so t counts the ranks of all those.
  using Place = std::array<unsigned, 4>;

  static const Machine& get(const char* call);

  int require_rank(const char* call, const char* parameter, int64_t given) const;
  int size() const { return static_cast<int>(places.size()); }

  int rank = 0;
  std::array<unsigned, 3> extents{};
  // By rank.
  std::vector<Place> places;
};

}  // namespace gnisim::bgml

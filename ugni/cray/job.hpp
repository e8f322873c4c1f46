// The job as the companion libraries see it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ugni/job_services.hpp"

namespace gnisim::cray {

// A range of consecutive ranks.
struct Ranks {
  int first = 0;
  int count = 0;
};

struct Job : gnisim_job {
  // Joins the job if the process has not yet. As on a Cray, no call needs an init before it.
  static std::optional<Job> join() {
    Job job{};
    return gnisim_job_join(&job) ? std::optional(job) : std::nullopt;
  }

  std::vector<Ranks> nodes() const {
    std::vector<Ranks> all;
    for (int rank = 0; rank < pes; ++rank) {
      if (rank == 0 || node_of_pe[rank] != node_of_pe[rank - 1]) all.push_back({rank, 0});
      ++all.back().count;
    }
    return all;
  }

  Ranks command(int index) const {
    Ranks ranks;
    for (const int size : std::span(command_sizes, static_cast<size_t>(index) + 1))
      ranks = {ranks.first + ranks.count, size};
    return ranks;
  }

  int own_command() const {
    int index = 0;
    while (command(index).first + command(index).count <= pe) ++index;
    return index;
  }
};

}  // namespace gnisim::cray

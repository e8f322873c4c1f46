// Makes the runs of a sweep.
//
// A few runs without faults give the call sites. Each fault then gets a run of its own, with the seed and the
// rules of the run that has reached its site first. A run that has coped may reach new sites, in error
// handling, and those are swept in their turn, on top of its fault.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <vector>

#include "tools/gnisim/explore/progress.hpp"
#include "tools/gnisim/sweep/results.hpp"

namespace gnisim::command {

class Sweeper {
 public:
  explicit Sweeper(RunOptions options);

  // Gives a run that fails without any fault, if there is one. Nothing can be swept then.
  std::optional<Trial> learn_sites();
  SweepResults sweep();
  // Writes the trace and the findings that were asked for, of a run without faults.
  void write_files(const SweepResults& results);
  int interruption() const { return trials_.interruption(); }

 private:
  // A run that has reached new sites.
  struct Origin {
    RunOptions options;
    Census census;
    uint32_t faults = 0;
  };
  struct Planned {
    Fault fault;
    const Origin* origin;
  };

  void plan_from(Trial trial, uint32_t faults);
  static RunOptions options_of(const Planned& planned);
  SweptFault& result_of(const Planned& planned);
  Judged judge_run(const Trial& trial, const Planned& planned) const;
  void take(const Planned& planned, Trial trial, Judged judged);
  void confirm(const Planned& planned);
  void show_progress();

  const RunOptions given_;
  RunOptions options_;
  Progress progress_;
  Trials trials_;
  Clock::time_point deadline_;
  std::vector<Census> calm_;
  std::list<Origin> origins_;
  std::vector<SiteVisits> known_;
  std::deque<Planned> planned_;
  // Their runs were bad beside others.
  std::deque<Planned> suspects_;
  size_t done_ = 0;
  SweepResults results_;
};

}  // namespace gnisim::command

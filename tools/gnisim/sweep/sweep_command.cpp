#include "tools/gnisim/sweep/sweep_command.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/run/saved_run.hpp"
#include "tools/gnisim/sweep/sweeper.hpp"

namespace gnisim::command {

int sweep(const Words& words) {
  using observe::counted;
  const RunOptions options = parse_sweep_options(words);
  if (options.debugged_pe || options.job.holds_on_hang)
    fail(
        "sweep cannot wait for a debugger; give --gdb or --on-hang hold to gnisim run, with a saved "
        "scenario");
  if (options.job.is_simulated == false)
    fail("a sweep's runs must repeat, so they are simulated; leave --real-time out");
  Sweeper sweeper(options);
  if (const std::optional<Trial> failed = sweeper.learn_sites()) {
    show_output(*failed);
    say("with seed {} the program fails without any fault, with status {}; mend that first",
        *failed->options.job.seed, failed->status);
    return 1;
  }
  const SweepResults results = sweeper.sweep();
  if (results.sites.empty() && sweeper.interruption() == 0)
    fail("the program has made no call of gnisim's libraries that could fail, so there is nothing to sweep");
  fmt::print("{}", results.table());
  std::fflush(stdout);
  if (!options.junit.empty()) write_file(options.junit, results.junit(options.program.front()));
  sweeper.write_files(results);

  if (const size_t missed = results.count(Outcome::not_reached); missed != 0)
    say("warning: {} never came, as the program does not take the same way in each run",
        counted(missed, "fault"));
  const size_t untried = results.count(Outcome::not_tried);
  if (untried != 0)
    say("{} with {} left to try", sweeper.interruption() != 0 ? "interrupted" : "the --budget was spent",
        counted(untried, "fault"));
  const size_t bad = results.count_bad_sites();
  say("{} in {}: {}", counted(results.sites.size(), "call site"), counted(results.runs, "run"),
      bad != 0 ? fmt::format("{} did not cope", bad)
               : (untried != 0 ? "none has failed so far" : "all coped"));
  if (sweeper.interruption() != 0) return signal_status + sweeper.interruption();
  return bad == 0 && untried == 0 ? 0 : 1;
}

}  // namespace gnisim::command

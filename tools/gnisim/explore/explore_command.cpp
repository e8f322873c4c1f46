#include "tools/gnisim/explore/explore_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/explore/reduction.hpp"
#include "tools/gnisim/explore/search.hpp"
#include "tools/gnisim/explore/story.hpp"
#include "tools/gnisim/run/saved_run.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

using observe::counted;

constexpr const char* default_scenario = "gnisim-failure.toml";
constexpr Duration default_budget = std::chrono::seconds(60);

// A run in real time must not be slowed by others.
size_t width_for(const RunOptions& options) {
  return options.jobs.value_or(is_in_real_time(options) ? 1 : static_cast<uint64_t>(usable_cores()));
}

class Explorer {
 public:
  explicit Explorer(RunOptions options) : options_(std::move(options)) {
    if (options_.debugged_pe || options_.job.holds_on_hang)
      fail(
          "explore cannot wait for a debugger; give --gdb or --on-hang hold to gnisim run, with the saved "
          "scenario");
  }

  int run() {
    Search search(trials_, progress_, options_);
    const std::optional<Trial> failed = search.next_failure();
    progress_.clear();
    if (!failed) return tell_of_passes(search);
    path_ = options_.save.empty() ? observe::claim_free_name(default_scenario).string() : options_.save;
    save(*failed);
    say("run {} of {}, with seed {}, {}", search.runs_passed() + 1, search.runs_planned(),
        *failed->options.job.seed,
        Signature(*failed).is_hang() ? "hung" : fmt::format("failed with status {}", failed->status));
    tell_of(*failed);
    const bool comes_back = search.is_confirmed() || trials_.interruption() != 0;
    if (comes_back || is_in_real_time(options_)) reduce(*failed);
    say("saved {}, which {}:", path_, worth_of_scenario(*failed, comes_back, search.has_diverged()));
    say("  {}", command_);
    return 1;
  }

 private:
  static std::string worth_of_scenario(const Trial& failed, bool comes_back, bool has_diverged) {
    if (!failed.course.seed) return "runs in real time, and so may not fail each time";
    if (failed.course.measures_computation) return "measures computation anew, and so may not fail each time";
    if (comes_back && !has_diverged) return "replays the failure";
    return fmt::format(
        "{}; something that gnisim does not simulate has a part in it",
        comes_back ? "has failed again, but by other steps" : "has not brought the failure back");
  }

  int tell_of_passes(const Search& search) const {
    say("{}{} passed, with the seeds from {}", trials_.interruption() != 0 ? "interrupted; " : "",
        counted(search.runs_passed(), "run"), search.first_seed());
    if (!options_.pes && std::none_of(options_.program.begin(), options_.program.end(), is_launcher))
      say("without -n, a program that starts no launcher is a job of one PE");
    return trials_.interruption() != 0 ? signal_status + trials_.interruption() : 0;
  }

  void save(const Trial& trial) {
    RunOptions options = trial.options;
    if (!trial.course.has_lost_patience) options.job.patience_ns = options_.job.patience_ns;
    command_ = save_run(path_, fmt::format("Found by gnisim explore: {}.", Signature(trial).describe(trial)),
                        options, trial.course);
  }

  void tell_of(const Trial& failed) const {
    show_output(failed);
    say("that run's output is in {}, and its scenario in {}", save_output(failed, path_), path_);
    if (failed.status == protocol::hang_status && !options_.timeout && !failed.course.seed)
      say("if the program just needs more than {}, give --timeout",
          faults::format_time(*failed.options.timeout));
    if (failed.course.has_lost_patience)
      say("if the program just polls or computes for longer than that, give --patience");
  }

  void reduce(const Trial& failed) {
    const Signature signature(failed);
    uint64_t all = 0;
    const auto show = [&](uint64_t left) {
      progress_.show("shrinking: " + counted(left, "disturbance"),
                     std::bit_width(all) - std::bit_width(std::min(all, left)), std::bit_width(all));
    };
    Reduction reduction(trials_, failed, options_.budget.value_or(default_budget),
                        [&](const Reduction::Reduced& better) {
                          save(better.trial);
                          show(count_operations(better.rules));
                        });
    show(all = reduction.disturbances());
    std::optional<Reduction::Reduced> best = reduction.run();
    const bool is_cut_short = trials_.interruption() != 0 || reduction.is_out_of_budget();
    if (best && !is_cut_short) {
      RunOptions narrated = replay_of(best->trial);
      narrated.job.tells_story = true;
      narrated.job.trace = options_.job.trace;
      if (auto replay = trials_.run_alone(narrated); replay && signature.is_shown_by(*replay))
        best->trial = std::move(*replay);
    }
    progress_.clear();
    if (is_cut_short)
      say("{} shrinking was done",
          trials_.interruption() != 0 ? "interrupted before" : "the --budget was spent before");
    if (!best)
      return say("{}the scenario keeps the chaos and the seed",
                 is_cut_short ? "" : "its disturbances alone do not bring the failure back, so ");
    const bool keeps_rules = best->trial.options.job.rules.size() > best->rules.size();
    if (best->rules.empty()) {
      say("it needs no disturbance {}:", keeps_rules ? "but the given rules" : "at all");
    } else {
      say("of {}, it needs {}{}:", counted(all, "disturbance"), count_operations(best->rules),
          keeps_rules ? ", and the given rules" : "");
    }
    for (const std::string& line : tell_story(best->rules, best->trial, signature))
      say("  {}", observe::printable(line));
  }

  const RunOptions options_;
  Progress progress_;
  Trials trials_{width_for(options_), [this] { progress_.refresh(); }};
  // Of the scenario, and the command that replays it.
  std::string path_;
  std::string command_;
};

}  // namespace

int explore(const Words& words) { return Explorer(parse_explore_options(words)).run(); }

}  // namespace gnisim::command

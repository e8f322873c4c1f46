#include "tools/gnisim/explore/explore_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/explore/reproducer.hpp"
#include "tools/gnisim/options/scenario.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

using observe::counted;

constexpr const char* default_scenario = "gnisim-failure.toml";
constexpr uint64_t runs_by_default = 50;
constexpr Duration timeout_if_idle = std::chrono::seconds(10);
constexpr int later_failures_max = 3;
constexpr size_t output_lines_shown = 25;
constexpr size_t rules_shown = 10;

std::string shell_words(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::all_of(word.begin(), word.end(), [](unsigned char letter) {
      return std::isalnum(letter) != 0 || std::strchr("-_./=:,+@%", letter) != nullptr;
    });
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    line += ' ' + (is_plain ? word : quoted + '\'');
  }
  return line;
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush))
    fail("cannot write {}: {}", faults::in_quotes(path), std::strerror(errno));
}

// Puts a pinned rule in words, as in "halo.c:42: PE 0's put number 1 to PE 1 is held for 500ms".
std::string explain(const faults::Rule& rule) {
  const std::string place =
      rule.place ? fmt::format("{}", fmt::join(faults::split(rule.place->text(), '<'), " from "))
                 : "in a library";
  constexpr std::array held_parts = {"is held",
                                     "is held",
                                     "is held behind its local event",
                                     "has all but its last packet held",
                                     "has its middle packets held",
                                     "has all but its first packet held",
                                     "has its remote event held",
                                     "has its completion held"};
  const std::string effect =
      rule.action == faults::Rule::Action::delay
          ? fmt::format("{} for {}", held_parts.at(raw(rule.part.value_or(faults::Part::all))),
                        faults::format_time(rule.time))
          : fmt::format("gets '{}'", faults::format_effect(rule));
  return fmt::format("{}: {}'s {} number {}{} {}", place,
                     rule.from.is_all() ? "each PE" : fmt::format("PE {}", rule.from.lowest()),
                     rule.call.empty() ? traffic_names.at(std::countr_zero(rule.traffic)) : rule.call,
                     rule.nth.lowest(), rule.to.is_all() ? "" : fmt::format(" to PE {}", rule.to.lowest()),
                     effect);
}

class Explorer {
 public:
  explicit Explorer(RunOptions options)
      : options_(std::move(options)), timeout_(options_.timeout.value_or(timeout_if_idle * host_crowding())) {
    if (options_.debugged_pe || options_.job.holds_on_hang)
      fail(
          "explore cannot wait for a debugger; give --gdb or --on-hang hold to gnisim run, with the saved "
          "scenario");
  }

  int run() {
    const std::optional<FailedRun> first = find_failure();
    if (!first) return 0;
    show_failure(*first);
    // The trace and the findings are those of the run that failed.
    options_.job.trace = options_.job.findings = "";
    auto [reproducer, suspects] = investigate(*first);
    save(reproducer, suspects ? reproducer.make_sure(suspects->rules) : reproducer.keep_chaos());
    return 1;
  }

 private:
  struct Lead {
    explicit Lead(Reproducer its_reproducer)
        : reproducer(std::move(its_reproducer)), suspects(reproducer.find_suspects()) {}

    bool is_confirmed() const { return suspects && suspects->is_confirmed; }

    Reproducer reproducer;
    std::optional<Suspects> suspects;
  };

  std::optional<FailedRun> find_failure() {
    const uint64_t runs = options_.runs.value_or(runs_by_default);
    const uint64_t first_seed = options_.job.seed.value_or(std::random_device()());
    end_seed_ = first_seed + runs;
    for (uint64_t done = 0; done < runs; ++done) {
      bar_.show(fmt::format("run {} of {}", done + 1, runs), done, runs);
      const uint64_t seed = first_seed + done;
      FailedRun run{seed, run_trial(under_chaos(options_, seed, timeout_))};
      if (run.trial.status != 0) {
        bar_.clear();
        say("run {} of {}, with seed {}, {}", done + 1, runs, seed,
            run.is_hang() ? "hung" : fmt::format("failed with status {}", run.trial.status));
        return run;
      }
      if (!options_.timeout) timeout_ = std::max(timeout_, 5 * run.trial.time);
    }
    bar_.clear();
    say("{} passed, with the seeds from {}", counted(runs, "run"), first_seed);
    if (!options_.pes && std::none_of(options_.program.begin(), options_.program.end(), is_launcher))
      say("without -n, a program that starts no launcher is a job of one PE");
    return std::nullopt;
  }

  void show_failure(const FailedRun& failed) const {
    const std::string log = observe::claim_free_name(
        std::filesystem::path(options_.save.empty() ? default_scenario : options_.save)
            .replace_extension(options_.save.ends_with(".log") ? ".log.txt" : ".log"));
    write_file(log, failed.trial.output);
    auto lines = faults::split(failed.trial.output, '\n');
    if (lines.back().empty()) lines.pop_back();
    for (size_t line = lines.size() - std::min(lines.size(), output_lines_shown); line < lines.size(); ++line)
      say("  | {}", observe::printable(lines[line]));
    say("that run's output is in {}", log);
    if (failed.is_hang() && !options_.timeout && failed.trial.time >= timeout_)
      say("if the program just needs more than {}, give --timeout", faults::format_time(timeout_));
  }

  // The first failure may be owed to the host's own delays, which no rule records. Then later seeds are
  // tried. Those delays help short holds to show, but failures that owe all to them can use up the tries, so
  // a second pass is in lockstep.
  Lead investigate(const FailedRun& first) const {
    Lead best({options_, timeout_, first});
    for (const bool is_in_lockstep : {false, true}) {
      if (!best.is_confirmed()) try_later_seeds(best, first.seed + 1, is_in_lockstep);
    }
    return best;
  }

  void try_later_seeds(Lead& best, uint64_t seed, bool is_in_lockstep) const {
    RunOptions paced = options_;
    paced.job.is_in_lockstep = is_in_lockstep;
    const auto deadline = Clock::now() + shrinking_time;
    for (int tries_left = later_failures_max; tries_left != 0 && seed != end_seed_ && Clock::now() < deadline;
         ++seed) {
      Trial trial = run_trial(under_chaos(paced, seed, timeout_));
      if (!best.reproducer.is_same_failure(trial.status)) continue;
      --tries_left;
      Lead later({options_, timeout_, {seed, std::move(trial)}});
      // Rules that fail by luck are better than none.
      if (later.is_confirmed() || (!best.suspects && later.suspects)) best = std::move(later);
      if (best.is_confirmed()) {
        bar_.clear();
        return say("seed {} fails the same way, and that failure can be shrunk", seed);
      }
    }
  }

  void save(const Reproducer& reproducer, const Recipe& recipe) const {
    const FailedRun& failed = reproducer.failed();
    const std::optional<Rules>& rules = recipe.rules;
    bar_.clear();
    if (!rules) {
      say("its disturbances alone do not bring the failure back, so the scenario keeps the chaos and the "
          "seed");
    } else if (rules->empty()) {
      say("it needs no disturbance at all");
    } else {
      say("of {}, it needs {}:", counted(failed.trial.disturbances.size(), "disturbance"), rules->size());
      for (const faults::Rule& rule : std::span(*rules).first(std::min(rules->size(), rules_shown)))
        say("  {}", explain(rule));
    }
    auto settings = options_.given;
    std::erase_if(settings, [&](const auto& given) {
      constexpr std::array of_this_run = {"seed", "chaos",  "timeout", "runs",
                                          "save", "daemon", "trace",   "findings"};
      return std::count(of_this_run.begin(), of_this_run.end(), given.first) != 0 ||
             (rules && given.first == "fault");
    });
    settings.emplace_back("seed", std::to_string(failed.seed));
    if (options_.job.check) settings.emplace_back("check", "true");
    if (!rules) settings.emplace_back("chaos", "true");
    if (failed.is_hang() || options_.timeout)
      settings.emplace_back(
          "timeout",
          faults::format_time(rules && !rules->empty() ? reproducer.timeout_with(*rules) : timeout_));
    for (const std::string& rule : format_rules(rules.value_or(Rules())))
      settings.emplace_back("fault", rule);
    const std::string path =
        options_.save.empty() ? observe::claim_free_name(default_scenario).string() : options_.save;
    const std::string command = "gnisim run" + shell_words({"--scenario", path}) +
                                (options_.pes ? "" : " --") + shell_words(options_.program);
    const std::string record = fmt::format("repeated the failure in {} of {}", recipe.repeats.failures,
                                           counted(recipe.repeats.runs, "run"));
    write_file(path, write_scenario({fmt::format("Found by gnisim explore. It {}, with status {}.", record,
                                                 failed.trial.status),
                                     command},
                                    settings));
    say("saved {}, which {}:", path, record);
    say("  {}", observe::printable(command));
  }

  RunOptions options_;
  Duration timeout_;
  ProgressBar bar_;
  uint64_t end_seed_ = 0;
};

}  // namespace

int explore(const Words& words) { return Explorer(parse_explore_options(words)).run(); }

}  // namespace gnisim::command

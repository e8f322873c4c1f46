// gnisim explore: tries seeds until the program fails, then finds the fewest disturbances that make it fail.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/observe/words.hpp"
#include "nic_sim/protocol/verdicts.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/mpi.hpp"
#include "tools/command/scenario.hpp"
#include "tools/command/shrink.hpp"
#include "tools/command/trial.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;
using observe::counted;

constexpr uint64_t runs_by_default = 50;
constexpr Duration timeout_if_idle = 10s;
// Shorter holds seldom matter, so shrinking first tries to do without them.
constexpr Duration long_hold = 2ms;
constexpr Duration firm_hold = 50ms;
constexpr Duration sure_hold_if_idle = 500ms;
constexpr Duration hold_max = 5s;
constexpr Duration shrinking_time = 90s;
constexpr Duration repeating_time = 30s;
constexpr int later_failures_max = 3;
constexpr uint64_t repeats_wanted = 20;
constexpr uint64_t repeats_min = 5;
constexpr size_t output_lines_shown = 25;
constexpr size_t rules_shown = 10;

// One line that is drawn anew, on a terminal only.
class ProgressBar {
 public:
  void show(const std::string& label, uint64_t done, uint64_t all) const {
    constexpr uint64_t width = 24;
    const uint64_t filled = std::min(width, width * done / std::max<uint64_t>(all, 1));
    if (is_terminal_)
      fmt::print(stderr, "\r\x1B[Kgnisim: [{}{}] {}", std::string(filled, '#'),
                 std::string(width - filled, '.'), label);
  }

  void clear() const {
    if (is_terminal_) fmt::print(stderr, "\r\x1B[K");
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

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
  if (!(file << text << std::flush)) fail("cannot write {}: {}", faults::quoted(path), std::strerror(errno));
}

// As in "halo.c:42: PE 0's put number 1 to PE 1 is held for 500ms".
std::string explain(const std::string& text) {
  const faults::Rule rule = faults::parse_rule(text);
  const size_t at = text.find(" at=");
  std::string chain = at == std::string::npos ? "" : text.substr(at + 4, text.find(' ', at + 1) - at - 4);
  for (size_t link = 0; (link = chain.find('<')) != std::string::npos;) chain.replace(link, 1, " from ");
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
          : "gets '" +
                text.substr(0, std::min({text.find(" from="), text.find(" op="), at, text.find(" nth=")})) +
                "'";
  return fmt::format("{}: {}'s {} number {}{} {}", chain.empty() ? "in a library" : chain,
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
    if (options_.save.empty()) options_.save = "gnisim-failure.toml";
  }

  int run() {
    if (!find_failure()) return 0;
    crowding_ = host_crowding();
    const std::string log = std::filesystem::path(options_.save)
                                .replace_extension(options_.save.ends_with(".log") ? ".log.txt" : ".log");
    write_file(log, failure_.output);
    show_failure(log);
    // The trace and the findings are those of the run that failed.
    options_.job.trace = options_.job.findings = "";
    std::optional<Words> rules = find_rules();
    if (!rules) rules = find_rules_of_later_seed();
    if (rules) rules = make_sure(*rules);
    if (!rules) count_repeats(as_explored(), false);
    save(rules);
    return 1;
  }

 private:
  struct Suspects {
    uint64_t seed;
    Trial failure;
    Words rules;
  };

  // A hold of this length outlasts the other PEs on a busy host too.
  Duration sure_hold() const { return sure_hold_if_idle * crowding_; }

  bool is_hang() const { return failure_.status == protocol::hang_status; }

  // MPICH's launcher mixes in the signals with which it ends the other ranks, as they happen to come.
  bool is_same_failure(int status) const {
    return status == failure_.status ||
           (status != 0 && !protocol::is_verdict(status) && !protocol::is_verdict(failure_.status) &&
            options_.mpi.value_or(mpi_used_by(options_.program).kind) == MpiKind::mpich);
  }

  RunOptions as_explored() const {
    RunOptions options = options_;
    options.job.chaos = options.job.is_explored = true;
    options.job.seed = seed_;
    options.timeout = timeout_;
    return options;
  }

  // A hang shows sooner than the first timeout, now that we know how long a good run takes.
  Duration timeout_with(const Words& rules) const {
    Duration holds{};
    for (const std::string& rule : rules) holds += hold_of(rule);
    return std::chrono::ceil<std::chrono::seconds>(std::min(timeout_, 1s + 5 * calm_time_) +
                                                   std::min<Duration>(holds * time_scale(), 3 * timeout_));
  }

  // Rules speak of modelled time.
  int64_t time_scale() const {
    return options_.job.timing ? std::llround(options_.job.time_scale.value_or(1000)) : 1;
  }

  RunOptions with_rules(const Words& rules) const {
    RunOptions options = options_;
    options.job.chaos = false;
    options.job.is_in_lockstep = is_in_lockstep_;
    options.job.seed = seed_;
    options.job.rules.clear();
    for (const std::string& rule : rules) options.job.rules.push_back({rule});
    options.timeout = rules.empty() || !is_hang() ? timeout_ + timeout_with(rules) : timeout_with(rules);
    return options;
  }

  bool find_failure() {
    const uint64_t runs = options_.runs.value_or(runs_by_default);
    const uint64_t first_seed = options_.job.seed.value_or(std::random_device()());
    end_seed_ = first_seed + runs;
    for (uint64_t done = 0; done < runs; ++done) {
      seed_ = first_seed + done;
      bar_.show(fmt::format("run {} of {}", done + 1, runs), done, runs);
      failure_ = run_trial(as_explored());
      if (failure_.status != 0) {
        bar_.clear();
        say("run {} of {}, with seed {}, {}", done + 1, runs, seed_,
            is_hang() ? "hung" : fmt::format("failed with status {}", failure_.status));
        return true;
      }
      if (!options_.timeout) timeout_ = std::max(timeout_, 5 * failure_.time);
    }
    bar_.clear();
    say("{} passed, with the seeds from {}", counted(runs, "run"), first_seed);
    if (!options_.pes && std::none_of(options_.program.begin(), options_.program.end(), is_launcher))
      say("without -n, a program that starts no launcher is a job of one PE");
    return false;
  }

  void show_failure(const std::string& log) const {
    auto lines = faults::split(failure_.output, '\n');
    if (lines.back().empty()) lines.pop_back();
    for (size_t line = lines.size() - std::min(lines.size(), output_lines_shown); line < lines.size(); ++line)
      say("  | {}", observe::printable(lines[line]));
    say("that run's output is in {}", log);
    if (is_hang() && !options_.timeout && failure_.time >= timeout_)
      say("if the program just needs more than {}, give --timeout", faults::format_time(timeout_));
  }

  bool fails_with(const Words& rules, int tries) {
    for (int tried = 0; tried < tries; ++tried) {
      bar_.show(fmt::format("shrinking: {}", counted(rules.size(), "disturbance")), 1,
                std::bit_width(rules.size()));
      const Trial trial = run_trial(with_rules(rules));
      if (is_same_failure(trial.status)) return true;
      if (rules.empty()) calm_time_ = std::max(calm_time_, trial.time);
    }
    return false;
  }

  // Nothing if the failure does not come back without chaos, or does so only by luck.
  std::optional<Words> find_rules() {
    if (fails_with({}, 1) && fails_with({}, 1) && fails_with({}, 1)) return Words();
    Words all(failure_.disturbances.begin(),
              failure_.disturbances.begin() +
                  static_cast<ptrdiff_t>(std::min(failure_.disturbances.size(), faults::rules_max)));
    // They came in the order in which the host ran the PEs, and one seed should give one answer.
    std::sort(all.begin(), all.end());
    const Words stretched = with_holds_times(all, 5);
    const auto rules = shrink_first_failing({with_holds_from(all, long_hold / time_scale()), all, stretched});
    if (!rules) return std::nullopt;
    // A rule also sends posts that it does not hit through the daemon, and that alone can make a program
    // fail, though not every time. In lockstep such posts are not late.
    is_in_lockstep_ = true;
    const Duration outlasting = std::min<Duration>(firm_hold * crowding_, timeout_ / std::ssize(all));
    auto confirmed = fails_with(strengthened(*rules, sure_hold()), 2)
                         ? rules
                         : shrink_first_failing({stretched, strengthened(all, firm_hold),
                                                 with_holds_at_least(all, outlasting / time_scale())});
    is_in_lockstep_ = false;
    if (!confirmed && !unconfirmed_) unconfirmed_ = {seed_, failure_, *rules};
    return confirmed;
  }

  // The first failure may be owed to the host's own delays, which no rule records.
  std::optional<Words> find_rules_of_later_seed() {
    const auto first = std::pair(seed_, failure_);
    const auto deadline = Clock::now() + shrinking_time;
    for (int tries_left = later_failures_max;
         tries_left != 0 && ++seed_ != end_seed_ && Clock::now() < deadline;) {
      Trial trial = run_trial(as_explored());
      if (!is_same_failure(trial.status)) continue;
      failure_ = std::move(trial);
      --tries_left;
      if (auto rules = find_rules()) {
        bar_.clear();
        say("seed {} fails the same way, and that failure can be shrunk", seed_);
        return rules;
      }
    }
    std::tie(seed_, failure_) = first;
    if (!unconfirmed_) return std::nullopt;
    seed_ = unconfirmed_->seed;
    failure_ = unconfirmed_->failure;
    return unconfirmed_->rules;
  }

  std::optional<Words> shrink_first_failing(std::initializer_list<Words> candidates) {
    const auto deadline = Clock::now() + shrinking_time;
    for (const Words& rules : candidates) {
      if (rules.empty() || !fails_with(rules, 2)) continue;
      // A few are worth a longer hold each, which makes the answers firmer.
      const auto fails = [this](const Words& some) {
        return fails_with(some, 1) || (some.size() <= 4 && fails_with(strengthened(some, firm_hold), 1));
      };
      return shrink(rules, fails, [=] { return Clock::now() < deadline; });
    }
    return std::nullopt;
  }

  // All holds grow alike, so that they keep their order.
  Words strengthened(const Words& rules, Duration least) const {
    ExactTime shortest = ExactTime::max();
    ExactTime longest(1);
    for (const std::string& rule : rules) {
      const ExactTime hold = hold_of(rule) * time_scale();
      if (hold != ExactTime{})
        std::tie(shortest, longest) = std::pair(std::min(shortest, hold), std::max(longest, hold));
    }
    return with_holds_times(rules, std::max(1.0, std::min(least / shortest, hold_max / longest)));
  }

  // True if all runs fail. With `is_strict` it stops at one that does not.
  bool count_repeats(const RunOptions& options, bool is_strict) {
    // Longer holds must not mean fewer runs.
    const auto deadline = Clock::now() + repeating_time * crowding_;
    for (repeats_ = failures_ = 0;
         repeats_ < repeats_wanted && (repeats_ < repeats_min || Clock::now() < deadline); ++repeats_) {
      bar_.show(fmt::format("repeating: {} of {} fail", failures_, repeats_), repeats_, repeats_wanted);
      failures_ += is_same_failure(run_trial(options).status) ? 1 : 0;
      if (is_strict && failures_ == repeats_) return false;
    }
    return failures_ == repeats_;
  }

  // Looks for a form of the rules that fails every time. Where it matters which PE comes first, it helps to
  // hold the same operation on all.
  Words make_sure(const Words& rules) {
    const Words longer = strengthened(rules, sure_hold());
    // A rule that only put the PEs in order is needless then.
    const auto deadline = Clock::now() + shrinking_time;
    const Words on_all_pes = shrink(
        without_key(without_key(longer, "from"), "to"),
        [this](const Words& some) { return fails_with(some, 1); }, [=] { return Clock::now() < deadline; });
    std::array forms = {longer, on_all_pes, strengthened(rules, 4 * sure_hold()), rules};
    // Repeats alone would not show it, since the host may happen to start the PEs in one order every time.
    if (on_all_pes.size() < longer.size() ||
        (longer != on_all_pes && !fails_with(with_late_starts(longer, sure_hold() / time_scale()), 1)))
      std::swap(forms[0], forms[1]);
    std::map<Words, uint64_t> streaks;
    for (const Words& tried : forms) {
      if (streaks.contains(tried)) continue;
      if (count_repeats(with_rules(tried), true)) return tried;
      streaks[tried] = failures_;
    }
    Words best = std::max_element(streaks.begin(), streaks.end(), [](const auto& left, const auto& right) {
                   return left.second < right.second;
                 })->first;
    count_repeats(with_rules(best), false);
    return best;
  }

  void save(const std::optional<Words>& rules) {
    bar_.clear();
    if (!rules) {
      say("its disturbances alone do not bring the failure back, so the scenario keeps the chaos and the "
          "seed");
    } else if (rules->empty()) {
      say("it needs no disturbance at all");
    } else {
      say("of {}, it needs {}:", counted(failure_.disturbances.size(), "disturbance"), rules->size());
      for (const std::string& rule : std::span(*rules).first(std::min(rules->size(), rules_shown)))
        say("  {}", explain(rule));
    }
    auto settings = options_.given;
    std::erase_if(settings, [&](const auto& given) {
      constexpr std::array of_this_run = {"seed", "chaos",  "timeout", "runs",
                                          "save", "daemon", "trace",   "findings"};
      return std::count(of_this_run.begin(), of_this_run.end(), given.first) != 0 ||
             (rules && given.first == "fault");
    });
    settings.emplace_back("seed", std::to_string(seed_));
    if (options_.job.check) settings.emplace_back("check", "true");
    if (!rules) settings.emplace_back("chaos", "true");
    if (is_hang() || options_.timeout)
      settings.emplace_back(
          "timeout", faults::format_time(rules && !rules->empty() ? *with_rules(*rules).timeout : timeout_));
    for (const std::string& rule : rules.value_or(Words())) settings.emplace_back("fault", rule);
    const std::string command = "gnisim run" + shell_words({"--scenario", options_.save}) +
                                (options_.pes ? "" : " --") + shell_words(options_.program);
    const std::string record =
        fmt::format("repeated the failure in {} of {}", failures_, counted(repeats_, "run"));
    write_file(options_.save, write_scenario({fmt::format("Found by gnisim explore. It {}, with status {}.",
                                                          record, failure_.status),
                                              command},
                                             settings));
    say("saved {}, which {}:", options_.save, record);
    say("  {}", observe::printable(command));
  }

  RunOptions options_;
  Duration timeout_;
  ProgressBar bar_;
  uint64_t seed_ = 0;
  uint64_t end_seed_ = 0;
  Trial failure_;
  // The first rules that failed, but not in lockstep. They are better than none.
  std::optional<Suspects> unconfirmed_;
  // Of a run that nothing disturbs.
  Duration calm_time_{};
  int crowding_ = 1;
  bool is_in_lockstep_ = false;
  uint64_t repeats_ = 0;
  uint64_t failures_ = 0;
};

}  // namespace

int explore(const Words& words) { return Explorer(parse_explore_options(words)).run(); }

}  // namespace gnisim::command

#include "tools/gnisim/sweep/sweeper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>

#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/run/saved_run.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

constexpr size_t calm_runs = 3;
// Error handling that recurses has new sites without end.
constexpr uint32_t faults_in_one_run_max = 3;
constexpr Duration least_patience = 500ms;
constexpr Duration least_timeout = 2s;

// As in gnisim-sweep-halo.c-42.toml, after the site's outermost line.
std::string claim_scenario(const std::string& wanted, const std::string& chain) {
  std::string line = chain.substr(chain.rfind('<') + 1);
  std::replace_if(
      line.begin(), line.end(),
      [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.' && letter != '_'; }, '-');
  std::filesystem::path path = wanted.empty() ? "gnisim-sweep.toml" : wanted;
  return observe::claim_free_name(path.replace_filename(path.stem().string() + '-' + line + ".toml"));
}

}  // namespace

Sweeper::Sweeper(RunOptions options)
    : given_(std::move(options)),
      options_(given_),
      trials_(given_.jobs.value_or(static_cast<uint64_t>(usable_cores())), [this] { progress_.refresh(); }),
      deadline_(given_.budget ? Clock::now() + *given_.budget : never) {
  protocol::JobOptions& job = options_.job;
  job.is_simulated = job.no_bypass = job.explain = true;
  job.seed = job.seed.value_or(0);
  job.census = job.choices = job.digest = job.trace = job.findings = options_.save = "";
  options_.keeps_real_time = options_.explains_ending = false;
  // The scenarios need them too. The second tells of the hit where nothing else does.
  for (const char* name : {"no-bypass", "explain"}) {
    std::erase_if(options_.given, [=](const auto& setting) { return setting.first == name; });
    options_.given.emplace_back(name, "true");
  }
}

std::optional<Trial> Sweeper::learn_sites() {
  progress_.show("learning the call sites", 0, 1);
  std::vector<Trial> passed;
  const auto with_seed = [&](size_t index) {
    RunOptions options = options_;
    *options.job.seed += index;
    options.explains_ending = true;
    return index < calm_runs ? std::optional(options) : std::nullopt;
  };
  const auto has_failed = [&](const Trial& trial, size_t /*index*/) {
    passed.push_back(trial);
    return trial.status != 0;
  };
  std::optional<Trial> failed = trials_.find({with_seed, has_failed});
  if (failed && trials_.width() > 1) {
    // They may share a file or a port.
    trials_.narrow();
    passed.clear();
    failed = trials_.find({with_seed, has_failed});
  }
  progress_.clear();
  if (failed) return failed;
  Duration idleness{};
  Duration time{};
  for (const Trial& trial : passed) {
    idleness = std::max(idleness, Duration(trial.course.longest_idleness_ns));
    time = std::max(time, trial.time);
    calm_.push_back(trial.course.census);
  }
  for (Trial& trial : passed) {
    RunOptions& options = trial.options;
    const auto rounded = [](Duration span) -> Duration {
      return std::chrono::ceil<std::chrono::seconds>(span);
    };
    options.job.patience_ns = given_.job.patience_ns.value_or(rounded(least_patience + 4 * idleness).count());
    // A loop that retries for ever may well look like progress.
    options.timeout = given_.timeout.value_or(rounded(least_timeout + 5 * time));
    options.explains_ending = false;
    plan_from(std::move(trial), 0);
  }
  results_.runs = passed.size();
  return std::nullopt;
}

void Sweeper::plan_from(Trial trial, uint32_t faults) {
  const Origin& origin =
      origins_.emplace_back(Origin{std::move(trial.options), std::move(trial.course.census), faults});
  const size_t known_before = known_.size();
  for (const SiteVisits& site : origin.census.sites) {
    if (std::any_of(known_.begin(), known_.end(), std::bind_front(is_same_site, std::cref(site)))) continue;
    known_.push_back(site);
    for (Fault& fault : faults_at(site, origin.census))
      result_of(planned_.emplace_back(Planned{std::move(fault), &origin}));
  }
  if (known_.size() == known_before) origins_.pop_back();
}

RunOptions Sweeper::options_of(const Planned& planned) {
  RunOptions options = planned.origin->options;
  options.job.census = planned.fault.rule();
  options.job.rules.push_back({*options.job.census});
  return options;
}

SweptFault& Sweeper::result_of(const Planned& planned) {
  return results_.site(planned.fault.site, planned.origin->faults != 0).faults[planned.fault.failing];
}

Judged Sweeper::judge_run(const Trial& trial, const Planned& planned) const {
  return judge(trial, planned.fault, planned.origin->census, calm_);
}

void Sweeper::take(const Planned& planned, Trial trial, Judged judged) {
  const Outcome outcome = judged.outcome;
  SweptFault& result = result_of(planned);
  const Outcome earlier = result.judged.outcome;
  result.time += trial.time;
  // A visit that was not reached says nothing beside one that was.
  const bool is_news = earlier == Outcome::not_tried || earlier == Outcome::not_reached ||
                       (outcome > earlier && outcome != Outcome::not_reached);
  if (is_news)
    std::tie(result.judged, result.visit) = std::pair(std::move(judged), planned.fault.describe_visit());
  if (is_news && is_bad(outcome)) {
    const std::string path = claim_scenario(given_.save, planned.fault.site.chain);
    result.replay = save_run(path,
                             fmt::format("Found by gnisim sweep: {} at {} of {}: {}.",
                                         failing_names.at(raw(planned.fault.failing)), result.visit,
                                         planned.fault.site.call, result.judged.text),
                             trial.options, trial.course);
    result.log = save_output(trial, path);
  }
  if (outcome <= Outcome::stopped_cleanly && planned.origin->faults + 1 < faults_in_one_run_max) {
    trial.options.explains_ending = false;
    plan_from(std::move(trial), planned.origin->faults + 1);
  }
}

// A run alone counts, since runs side by side may get in each other's way. It also has the stacks.
void Sweeper::confirm(const Planned& planned) {
  if (is_bad(result_of(planned).judged.outcome)) return;
  RunOptions options = options_of(planned);
  options.explains_ending = true;
  std::optional<Trial> trial = trials_.run_alone(options, deadline_);
  if (!trial) {
    result_of(planned).judged = {};
    return;
  }
  ++results_.runs;
  Judged judged = judge_run(*trial, planned);
  take(planned, std::move(*trial), std::move(judged));
}

void Sweeper::show_progress() {
  const size_t all = done_ + planned_.size();
  progress_.show(fmt::format("fault {} of {}, {} so far", std::min(done_ + 1, all), all,
                             observe::counted(results_.count_bad_sites(), "bad site")),
                 done_, all);
}

SweepResults Sweeper::sweep() {
  // Bad runs are confirmed and saved between batches, so that a sweep which is cut short has lost few.
  const size_t batch_max = 16 * trials_.width();
  while (!planned_.empty() && interruption() == 0 && Clock::now() < deadline_) {
    const std::vector<Planned> batch(
        planned_.begin(), planned_.begin() + static_cast<ptrdiff_t>(std::min(planned_.size(), batch_max)));
    const auto next_options = [&](size_t index) {
      show_progress();
      return index < batch.size() ? std::optional(options_of(batch[index])) : std::nullopt;
    };
    const auto take_run = [&](const Trial& trial, size_t index) {
      planned_.pop_front();
      ++done_;
      ++results_.runs;
      Judged judged = judge_run(trial, batch[index]);
      is_bad(judged.outcome) ? suspects_.push_back(batch[index])
                             : take(batch[index], trial, std::move(judged));
      return false;
    };
    trials_.find({next_options, take_run, deadline_});
    for (const Planned& suspect : std::exchange(suspects_, {})) confirm(suspect);
  }
  // One visit that the program has coped with does not speak for the other.
  for (const Planned& left : planned_) {
    if (Judged& judged = result_of(left).judged; !is_bad(judged.outcome)) judged = {};
  }
  progress_.clear();
  results_.sort();
  return results_;
}

void Sweeper::write_files(const SweepResults& results) {
  if (given_.job.trace.empty() && given_.job.findings.empty()) return;
  RunOptions options = options_;
  options.job.trace = given_.job.trace;
  options.job.findings = given_.job.findings;
  options.job.sweep_results = results.json();
  trials_.run_alone(options);
}

}  // namespace gnisim::command

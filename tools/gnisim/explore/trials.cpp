#include "tools/gnisim/explore/trials.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/words.hpp"
#include "nic_sim/protocol/codec.hpp"
#include "tools/gnisim/run/launcher.hpp"
#include "tools/gnisim/run/saved_run.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

// A program may print without end.
constexpr size_t output_bytes_max = size_t{8} << 20;
constexpr Duration ending_grace = 4s;
constexpr std::array queued_signals = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE};

struct Result {
  int32_t status = 0;
  int32_t signal = 0;
  protocol::Course course;
  // The message of the failure, if the job could not be run.
  std::optional<std::string> failure;
  bool is_own_error = false;
};

[[noreturn]] void run_child(RunOptions options, int result_file) {
  Result result;
  try {
    Verdict verdict = launch(plan_for(std::move(options)));
    result = {verdict.status, verdict.signal, std::move(verdict.course), {}, verdict.is_own_error};
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    result = {failure != nullptr ? failure->status : own_error_status, 0, {}, error.what()};
  }
  write_all(result_file, protocol::encoded(result));
  _exit(0);
}

void take_result(Trial& trial, int wait_status, const UniqueFd& file) {
  if (wait_status != 0) fail("a run's launcher was killed");
  lseek(file.get(), 0, SEEK_SET);
  auto result = protocol::decode_whole<Result>(read_all(file.get()));
  if (result.failure) throw Failure(*result.failure, result.status);
  if (result.is_own_error) {
    constexpr size_t last_words_bytes = 1024;
    const std::string_view output = trial.output;
    fail("a run has failed by gnisim's own error, which says nothing of the program. Its output ends:\n{}",
         faults::trimmed(output.substr(output.size() - std::min(output.size(), last_words_bytes))));
  }
  trial.status = result.status;
  trial.signal = result.signal;
  trial.course = std::move(result.course);
}

void keep_tail(std::string& output) {
  output.erase(0, output.size() - std::min(output.size(), output_bytes_max));
}

// Takes at most what a pipe holds. False at its end.
bool take_output(int pipe, std::string& output) {
  static std::array<char, size_t{1} << 20> bytes;
  const ssize_t count = read(pipe, bytes.data(), bytes.size());
  output.append(bytes.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
  if (output.size() > 2 * output_bytes_max - bytes.size()) keep_tail(output);
  return count != 0;
}

}  // namespace

Trials::Trials(size_t width, std::function<void()> on_wait)
    : width_(width), on_wait_(std::move(on_wait)), signals_(io_, queued_signals) {
  // With SIGCHLD ignored, as a parent may have left it, the kernel would discard the exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  watch_signals();
}

Trials::~Trials() {
  abandon_all();
  try {
    while (!running_.empty()) wait_a_little();
  } catch (const std::exception& error) {
    say("{}", error.what());
  }
}

void Trials::start(size_t index, RunOptions options) {
  const UniqueFd input = input_.open_for_run();
  Pipe output = make_pipe();
  UniqueFd result_file(checked(memfd_create("gnisim-trial", MFD_CLOEXEC), "cannot make a file in memory"));
  std::fflush(nullptr);
  const pid_t child = checked(fork(), "cannot start a run");
  // Ctrl-C is for explore alone, and would else look like a failure of the program.
  setpgid(child, child);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    input_.close_after_fork();
    dup2(input.get(), STDIN_FILENO);
    dup2(output.write_end.get(), STDOUT_FILENO);
    dup2(output.write_end.get(), STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &signals_.original_mask(), nullptr);
    run_child(std::move(options), result_file.get());
  }
  running_.emplace(child, Running{index,
                                  {std::move(options)},
                                  Clock::now(),
                                  {io_, std::move(output.read_end)},
                                  std::move(result_file)});
  read_output(child);
}

void Trials::read_output(pid_t launcher) {
  running_.at(launcher).output.when_readable([this, launcher] {
    const auto found = running_.find(launcher);
    if (found != running_.end() && take_output(found->second.output.fd(), found->second.trial.output))
      read_output(launcher);
  });
}

void Trials::watch_signals() {
  signals_.watch().when_readable([this] {
    while (const auto signal = signals_.take()) {
      const auto number = static_cast<int>(signal->ssi_signo);
      if (SignalQueue::is_interruption(number)) interruption_ = number;
    }
    watch_signals();
  });
}

void Trials::reap() {
  for (auto next = running_.begin(); next != running_.end();) {
    int status = 0;
    const auto entry = next++;
    if (waitpid(entry->first, &status, WNOHANG) <= 0) continue;
    Running run = std::move(running_.extract(entry).mapped());
    if (run.last_moment != never) continue;
    take_output(run.output.fd(), run.trial.output);
    keep_tail(run.trial.output);
    run.trial.time = Clock::now() - run.begin;
    take_result(run.trial, status, run.result_file);
    ended_[run.index] = std::move(run.trial);
  }
}

void Trials::abandon_all() {
  ended_.clear();
  for (auto& [launcher, run] : running_) {
    if (run.last_moment != never) continue;
    kill(launcher, SIGTERM);
    run.last_moment = Clock::now() + ending_grace;
  }
}

void Trials::wait_a_little() {
  io_.run_one_for(100ms);
  reap();
  for (const auto& [launcher, run] : running_) {
    if (Clock::now() >= run.last_moment) kill(-launcher, SIGKILL);
  }
}

std::optional<Trial> Trials::find(const Series& series) {
  // Runs that end early must not pile up behind a slow one, with all their output.
  const size_t ahead_max = 4 * width_;
  std::optional<Trial> found;
  size_t started = 0;
  bool has_more = true;
  for (size_t judged = 0;
       !found && interruption_ == 0 && Clock::now() < series.deadline && (has_more || judged < started);) {
    if (auto next = ended_.extract(judged)) {
      if (series.is_wanted(next.mapped(), judged++)) found = std::move(next.mapped());
    } else if (has_more && started - judged - ended_.size() < width_ && started - judged < ahead_max &&
               (width_ > 1 || running_.empty())) {
      std::optional<RunOptions> options = series.options_of(started);
      has_more = options.has_value();
      if (has_more) start(started++, std::move(*options));
    } else {
      on_wait_();
      wait_a_little();
    }
  }
  abandon_all();
  return found;
}

void show_output(const Trial& trial) {
  constexpr size_t lines_shown = 25;
  constexpr size_t letters_shown = 400;
  auto lines = faults::split(trial.output, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (size_t line = lines.size() - std::min(lines.size(), lines_shown); line < lines.size(); ++line)
    say("  | {}", observe::printable(lines[line].substr(0, letters_shown)));
}

std::string save_output(const Trial& trial, const std::string& scenario) {
  std::string log = observe::claim_free_name(
      std::filesystem::path(scenario).replace_extension(scenario.ends_with(".log") ? ".log.txt" : ".log"));
  write_file(log, trial.output);
  return log;
}

std::optional<Trial> Trials::run_alone(RunOptions options, Clock::time_point deadline) {
  while (!running_.empty()) wait_a_little();
  return find({[&](size_t index) { return index == 0 ? std::optional(std::move(options)) : std::nullopt; },
               [](const Trial& /*trial*/, size_t /*index*/) { return true; }, deadline});
}

}  // namespace gnisim::command

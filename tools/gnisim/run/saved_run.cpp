#include "tools/gnisim/run/saved_run.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "nic_sim/faults/recording.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/options/scenario.hpp"

namespace gnisim::command {
namespace {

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

// The options as they were typed, but for those that belong to one run, and those that explore and sweep set
// themselves.
Settings settings_of(const RunOptions& options, const protocol::Course& course) {
  Settings settings = options.given;
  std::erase_if(settings, [](const auto& given) {
    constexpr std::array left_out = {
        "seed", "chaos",  "calm", "fault",  "patience", "host-choices", "digest", "deterministic", "runs",
        "jobs", "budget", "save", "daemon", "trace",    "findings",     "gdb",    "on-hang",       "junit"};
    return std::count(left_out.begin(), left_out.end(), given.first) != 0;
  });
  const protocol::JobOptions& job = options.job;
  const auto add = [&](bool applies, const char* name, const std::string& text = "true") {
    if (applies) settings.emplace_back(name, text);
  };
  add(true, "seed", std::to_string(course.seed.value_or(job.seed.value_or(0))));
  add(course.seed.has_value(), "deterministic");
  // Its default is another for explore than for run.
  add(job.timing && !job.cpu_scale && !course.measures_computation, "cpu-scale", "0");
  add(job.chaos, "chaos");
  add(job.is_calm && !job.chaos, "calm");
  add(job.check, "check");
  // The way through the daemon has a part in the order.
  add(!job.trace.empty() && !job.chaos && !job.is_calm, "no-bypass");
  add(options.timeout.has_value(), "timeout", faults::format_duration(options.timeout.value_or(Duration{})));
  add(job.patience_ns.has_value(), "patience",
      faults::format_duration(Duration(job.patience_ns.value_or(0))));
  for (const protocol::RuleText& rule : job.rules) add(true, "fault", rule.text);
  add(!course.measures_computation && !course.choices.empty(), "host-choices", course.choices);
  add(!course.measures_computation && !course.digest.empty(), "digest", course.digest);
  return settings;
}

}  // namespace

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush))
    fail("cannot write {}: {}", faults::in_quotes(path), std::strerror(errno));
}

std::string save_run(const std::string& path, const std::string& remark, const RunOptions& options,
                     const protocol::Course& course) {
  if (course.has_too_many_choices)
    say("warning: a scenario holds {} choices, and this run has made more; its replay will diverge after "
        "those",
        faults::choices_max);
  const std::string command = "gnisim run" + shell_words({"--scenario", path}) + (options.pes ? "" : " --") +
                              shell_words(options.program);
  write_file(path, write_scenario({remark, command}, settings_of(options, course)));
  return observe::printable(command);
}

}  // namespace gnisim::command

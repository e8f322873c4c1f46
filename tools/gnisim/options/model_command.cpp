#include "tools/gnisim/options/model_command.hpp"

#include "nic_sim/faults/values.hpp"
#include "nic_sim/model/timing_parameters.hpp"

namespace gnisim::command {
namespace {

std::string format_value(ParameterInfo::Kind kind, double value) {
  if (kind == ParameterInfo::Kind::count) return fmt::format("{}", value);
  return kind == ParameterInfo::Kind::time ? faults::format_time(ExactTime(value))
                                           : faults::format_rate(value);
}

}  // namespace

int print_model(const Words& words) {
  if (!words.empty()) {
    if (words[0] != "--help" && words[0] != "-h") fail("model takes no {}", faults::in_quotes(words[0]));
    fmt::print(
        "Prints the parameters of --timing, which gnisim run --model NAME=VALUE overrides.\nUsage: gnisim "
        "model\n");
    return 0;
  }
  fmt::print("| Parameter | Gemini | Aries | Meaning | Source |\n|---|--:|--:|---|---|\n");
  for (const ParameterInfo& row : timing_parameters)
    fmt::print("| `{}` | {} | {} | {} | {} |\n", row.name, format_value(row.kind, row.gemini),
               format_value(row.kind, row.aries), row.meaning, row.source);
  return 0;
}

}  // namespace gnisim::command

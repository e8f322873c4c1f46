// The scenario reader. What it accepts must survive being saved and read again.
#include "tools/gnisim/options/scenario.hpp"

#include "nic_sim/faults/values.hpp"
#include "tests/fuzz/input.hpp"

using namespace gnisim::command;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  RunOptions first;
  try {
    read_scenario(fuzz::Input(data, size).rest, "fuzz.toml", Option::Scope::run, first);
  } catch (const gnisim::faults::BadInput& error) {
    fuzz::require(std::string_view(error.what()).starts_with("fuzz.toml"));
    return 0;
  }
  RunOptions second;
  read_scenario(write_scenario({}, first.given), "saved.toml", Option::Scope::run, second);
  fuzz::require(second.job.rules.size() == first.job.rules.size() && second.job.seed == first.job.seed &&
                second.pes == first.pes);
  return 0;
}

#include "tools/gnisim/run/oshrun.hpp"

#include <cstdlib>

#include "tools/gnisim/run/launcher.hpp"

namespace gnisim::command {
namespace {

constexpr std::string_view oshrun_help = R"(Usage: oshrun -np N [OPTIONS] PROGRAM [ARGUMENTS]
It takes the options of gnisim run, which follow, and:
  -np N, --np N    The same as -n N
  -x NAME[=VALUE]  Sets a variable. The PEs inherit all others anyway
Accepted, with no effect on a simulated node: --oversubscribe, --allow-run-as-root, --bind-to WHAT

)";

std::optional<Words> translate_for_oshrun(const std::string& flag,
                                          const std::function<std::string()>& take_value) {
  if (flag == "-np" || flag == "--np") return Words{"-n", take_value()};
  if (flag == "--help" || flag == "-h") fmt::print("{}", oshrun_help);
  if (flag == "-x") {
    const std::string setting = take_value();
    if (const size_t equals = setting.find('='); equals != std::string::npos)
      setenv(setting.substr(0, equals).c_str(), setting.substr(equals + 1).c_str(), 1);
  } else if (flag == "--bind-to") {
    take_value();
  } else if (flag == "--version" || flag == "-V") {
    fmt::print("oshrun (gnisim) {}\n", GNISIM_VERSION);
    std::exit(EXIT_SUCCESS);
  } else if (flag != "--oversubscribe" && flag != "--allow-run-as-root") {
    return std::nullopt;
  }
  return Words();
}

}  // namespace

int oshrun(const Words& words) { return run(translate_options("oshrun", words, translate_for_oshrun)); }

}  // namespace gnisim::command

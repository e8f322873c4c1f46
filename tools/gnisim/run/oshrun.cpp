#include "tools/gnisim/run/oshrun.hpp"

#include <algorithm>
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

}  // namespace

int oshrun(const Words& words) {
  Words options;
  auto next = words.begin();
  const auto take_value = [&](const std::string& flag) {
    if (next == words.end()) fail("oshrun: {} needs a value", flag);
    return *next++;
  };
  while (next != words.end() && next->starts_with('-') && *next != "--") {
    const std::string& word = *next++;
    if (word == "-np" || word == "--np") {
      options.insert(options.end(), {"-n", take_value(word)});
    } else if (word == "-x") {
      const std::string setting = take_value(word);
      if (const size_t equals = setting.find('='); equals != std::string::npos)
        setenv(setting.substr(0, equals).c_str(), setting.substr(equals + 1).c_str(), 1);
    } else if (word == "--bind-to") {
      take_value(word);
    } else if (word == "--version" || word == "-V") {
      fmt::print("oshrun (gnisim) {}\n", GNISIM_VERSION);
      return 0;
    } else if (word != "--oversubscribe" && word != "--allow-run-as-root") {
      if (word == "--help" || word == "-h") fmt::print("{}", oshrun_help);
      options.push_back(word);
      if (next != words.end() && is_followed_by_value(word)) options.push_back(*next++);
    }
  }
  options.insert(options.end(), next, words.end());
  return run(options);
}

}  // namespace gnisim::command

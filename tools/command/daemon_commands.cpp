// gnisim daemon, status, stop and adopt.
#include <sched.h>

#include <nlohmann/json.hpp>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/daemons.hpp"
#include "tools/command/options.hpp"

namespace gnisim::command {
namespace {

using Json = nlohmann::ordered_json;

// Numbers in runs, as in 0-3,7.
std::string as_ranges(const std::vector<uint32_t>& numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}{}", first == 0 ? "" : ",", numbers[first],
                        last == first ? "" : fmt::format("-{}", numbers[last]));
  }
  return text;
}

// One line for all the items that `describe` says the same of.
template <class Describe>
void print_grouped(const Json& items, const char* key, const char* label, Describe describe) {
  std::map<std::string, std::vector<uint32_t>> groups;
  for (const Json& item : items) groups[describe(item)].push_back(item[key]);
  for (const auto& [text, numbers] : groups)
    fmt::print("  {}{} {}: {}\n", label, numbers.size() == 1 ? "" : "s", as_ranges(numbers), text);
}

void print_job(const Json& job) {
  fmt::print("job {}: {} on {} PEs, {}\n", job["id"].dump(),
             faults::quoted(job["program"].get<std::string>()), job["pes"].size(),
             job["chip"].get<std::string>());
  print_grouped(job["pes"], "pe", "PE", [](const Json& pe) {
    return pe["state"].get<std::string>() +
           (pe["in_flight"] == 0 ? "" : fmt::format(", {} transactions held", pe["in_flight"].dump()));
  });
  print_grouped(job["nodes"], "node", "node", [](const Json& node) {
    std::string text;
    for (const auto& resource : node["resources"].items()) {
      if (const Json& use = resource.value(); !use["limit"].is_null())
        text += fmt::format("{}{} {}/{}", text.empty() ? "" : ", ", resource.key(), use["used"].dump(),
                            use["limit"].dump());
    }
    return text;
  });
  for (const Json& rule : job["rules"])
    fmt::print("  rule {}: {} hits\n", faults::quoted(rule["rule"].get<std::string>()), rule["hits"].dump());
}

// An MPI launcher binds each rank to a core, but the daemon serves them all.
void unbind() {
  cpu_set_t all;
  std::memset(&all, 0xFF, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace

int stand(const Words& words) {
  const DaemonOptions options = parse_daemon_options(words);
  UniqueFd listener = claim_name(options.name);
  if (!listener)
    fail(
        "a daemon named '{0}' is running already; give another --name, or end it with gnisim stop --daemon "
        "{0}",
        options.name);
  say("daemon '{0}' is ready; run jobs on it with gnisim run --daemon {0}", options.name);
  serve_and_clean_up(std::move(listener), {options.name, options.job, true});
  return 0;
}

int status(const Words& words) {
  ControlOptions options =
      parse_control_options("status", "Shows a daemon's jobs, PEs and resources.", takes_json, words);
  const std::string text = connect_to_daemon(options.daemon).ask(protocol::AskStatus{}).text;
  if (options.json) {
    fmt::print("{}\n", text);
    return 0;
  }
  const Json report = Json::parse(text);
  fmt::print("daemon '{}', process {}: {} jobs\n", options.daemon, report["pid"].dump(),
             report["jobs"].size());
  for (const Json& job : report["jobs"]) print_job(job);
  return 0;
}

int stop(const Words& words) {
  ControlOptions options = parse_control_options("stop", "Shuts a daemon down, and its jobs.", 0, words);
  protocol::Client daemon = connect_to_daemon(options.daemon);
  daemon.ask(protocol::Stop{});
  // It hangs up once its name is free again.
  read_all(daemon.fd());
  return 0;
}

int adopt(const Words& words) {
  if (words.size() != 1) fail("adopt is for gnisim's own libraries");
  const RunOptions options = options_from_environment();
  if (options.pes || options.tag_output)
    say("warning: GNISIM_OPTIONS has -n or --tag-output, which only gnisim run can follow");
  protocol::OpenLaunch request{options.job, "", {}, {}, {}, words[0]};
  if (options.timeout) request.bare_timeout_ns = options.timeout->count();
  std::string name = options.daemon.empty() ? words[0] : options.daemon;
  if (!words[0].starts_with("solo-")) unbind();
  // The daemon of an earlier program of the same ranks may be just ending.
  for (int tries_left = 5;;) {
    try {
      if (UniqueFd listener = options.daemon.empty() ? claim_name(name) : UniqueFd())
        start_private_daemon(std::move(listener), name);
      const auto opened = connect_to_daemon(name).ask(request);
      fmt::print("{} {}", raw(opened.launch), socket_of(name).string());
      return 0;
    } catch (const protocol::Refusal&) {
      throw;
    } catch (const std::exception&) {
      if (--tries_left == 0) throw;
    }
  }
}

}  // namespace gnisim::command

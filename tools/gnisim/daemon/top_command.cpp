#include "tools/gnisim/daemon/top_command.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <thread>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;
using observe::Json;

// The PEs stop counting if the daemon is not asked for longer than this.
constexpr Duration interval_max = 10s;

struct Row {
  double transactions;
  std::string text;
};

double rate_of(const Json& now, const Json& before, double seconds) {
  // A count falls when one of the PE's processes ends.
  return std::max(0.0, now.get<double>() - before.get<double>()) / seconds;
}

std::string doing(const Json& pe, const Json& before) {
  if (!pe.contains("last_wait")) return pe["state"];
  const std::string text = pe["last_wait"]["text"];
  const bool is_over = text.starts_with("polling") && before.value("last_wait", Json()) == pe["last_wait"];
  return is_over || pe["state"] != "running" ? pe["state"].get<std::string>() : observe::printable(text);
}

Row describe_pe(const Json& pe, const Json& before, double seconds) {
  std::map<std::string, double> rates;
  double all = 0;
  for (const auto& count : pe["counted"]["transactions"].items())
    all += rates[count.key()] =
        rate_of(count.value(), before["counted"]["transactions"].value(count.key(), count.value()), seconds);
  const double other = all - rates["put"] - rates["get"] - rates["amo"] - rates["smsg"];
  return {
      all,
      fmt::format("{:>5}{:>10.0f}{:>10.0f}{:>10.0f}{:>10.0f}{:>10.0f}{:>12}{:>6}  {}", pe["pe"].dump(),
                  rates["put"], rates["get"], rates["amo"], rates["smsg"], std::max(0.0, other),
                  observe::format_bytes(rate_of(pe["counted"]["bytes"], before["counted"]["bytes"], seconds)),
                  pe["in_flight"].dump(), doing(pe, before))};
}

// If the job has more PEs than `rows_max`, only the busiest are shown.
void describe_job(Words& lines, const Json& job, const Json& before, double seconds, size_t rows_max) {
  std::vector<Row> rows;
  for (size_t pe = 0; pe < job["pes"].size(); ++pe)
    rows.push_back(describe_pe(job["pes"][pe], before["pes"][pe], seconds));
  lines.push_back(fmt::format("job {}: '{}' on {}, {}{}", job["id"].dump(),
                              observe::printable(job["program"].get<std::string>()),
                              observe::counted(rows.size(), "PE"), job["chip"].get<std::string>(),
                              rows.size() > rows_max ? "; the busiest" : ""));
  if (rows.size() > rows_max) {
    std::stable_sort(rows.begin(), rows.end(), [](const Row& left, const Row& right) {
      return left.transactions > right.transactions;
    });
    rows.resize(rows_max);
  }
  lines.push_back(fmt::format("{:>5}{:>10}{:>10}{:>10}{:>10}{:>10}{:>12}{:>6}  {}", "PE", "put/s", "get/s",
                              "amo/s", "smsg/s", "other/s", "data/s", "held", "doing"));
  for (Row& row : rows) lines.push_back(std::move(row.text));
  for (const Json& rule : job["rules"])
    lines.push_back(fmt::format("  rule '{}': {}", observe::printable(rule["rule"].get<std::string>()),
                                observe::counted(rule["hits"], "hit")));
}

void show(const Json& status, const Json& before, double seconds) {
  winsize window{};
  const bool is_screen = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row != 0;
  constexpr size_t lines_per_job = 5;
  const size_t room =
      is_screen ? window.ws_row / std::max<size_t>(status["jobs"].size(), 1) : pes_max + lines_per_job;
  Words lines = {fmt::format("daemon '{}': {}", status["daemon"].get<std::string>(),
                             observe::counted(status["jobs"].size(), "job"))};
  for (const Json& job : status["jobs"]) {
    const auto earlier = std::find_if(before["jobs"].begin(), before["jobs"].end(),
                                      [&](const Json& other) { return other["id"] == job["id"]; });
    describe_job(lines, job, earlier != before["jobs"].end() ? *earlier : job, seconds,
                 std::max(room, lines_per_job + 1) - lines_per_job);
  }
  std::string text = is_screen ? "\x1B[H\x1B[2J" : "";
  for (const std::string& line : lines) text += (is_screen ? line.substr(0, window.ws_col) : line) + '\n';
  fmt::print("{}{}", text, is_screen ? "" : "\n");
  std::fflush(stdout);
}

}  // namespace

int top(const Words& words) try {
  ControlOptions options = parse_control_options(
      "top", "Shows what each PE of a daemon's jobs is doing, until Ctrl-C.", takes_pace, words);
  if (options.interval < 10ms || options.interval > interval_max) fail("--interval must be from 10ms to 10s");
  protocol::Client daemon = connect_to_daemon(options.daemon);
  const auto ask = [&] {
    return std::pair(Json::parse(daemon.ask(protocol::AskStatus{true}).text), Clock::now());
  };
  auto before = ask();
  for (uint64_t shown = 0; shown < options.count.value_or(unlimited); ++shown) {
    std::this_thread::sleep_for(options.interval);
    auto now = ask();
    show(now.first, before.first, std::chrono::duration<double>(now.second - before.second).count());
    before = std::move(now);
  }
  return 0;
} catch (const protocol::DaemonGone& gone) {
  say("{}", gone.what());
  return 0;
}

}  // namespace gnisim::command

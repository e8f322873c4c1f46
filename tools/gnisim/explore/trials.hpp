// The many runs that explore and sweep make: side by side, each in a process of its own, with the end of its
// output kept.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "nic_sim/host/clock.hpp"
#include "tools/gnisim/explore/shared_input.hpp"
#include "tools/gnisim/run/plan.hpp"
#include "tools/gnisim/run/signal_queue.hpp"

namespace gnisim::command {

struct Trial {
  // What it was run with.
  RunOptions options;
  int status = 0;
  // See Verdict.
  int signal = 0;
  // The end of its standard output and error, mixed as they were written.
  std::string output;
  protocol::Course course;
  Duration time{};
};

// Prints its last lines.
void show_output(const Trial& trial);
// Writes it beside the scenario, and gives the file's name.
std::string save_output(const Trial& trial, const std::string& scenario);

class Trials {
 public:
  struct Series {
    // Gives nothing after the last. It is asked for each index once, in order.
    std::function<std::optional<RunOptions>(size_t index)> options_of;
    // It is asked in order too, so what is found does not depend on which run ends first.
    std::function<bool(const Trial&, size_t index)> is_wanted;
    Clock::time_point deadline = never;
  };

  // `on_wait` is called several times a second while runs go on.
  Trials(size_t width, std::function<void()> on_wait);
  Trials(const Trials&) = delete;
  ~Trials();

  size_t width() const { return width_; }
  void narrow() { width_ = 1; }
  // The signal that has asked the command to end, or 0. After it nothing is run any more.
  int interruption() const { return interruption_; }

  // Each gives nothing if it is cut short, and throws a Failure if gnisim itself cannot make a run.
  std::optional<Trial> find(const Series& series);
  // No other run is under way beside it.
  std::optional<Trial> run_alone(RunOptions options, Clock::time_point deadline = never);

 private:
  struct Running {
    size_t index;
    Trial trial;
    Clock::time_point begin;
    DescriptorWatch output;
    UniqueFd result_file;
    // When it is killed, if it is no longer wanted.
    Clock::time_point last_moment = never;
  };

  void start(size_t index, RunOptions options);
  void read_output(pid_t launcher);
  void watch_signals();
  void reap();
  void abandon_all();
  void wait_a_little();

  size_t width_;
  std::function<void()> on_wait_;
  boost::asio::io_context io_{1};
  SignalQueue signals_;
  SharedInput input_{io_};
  int interruption_ = 0;
  // By the id of the run's launcher.
  std::map<pid_t, Running> running_;
  // By index.
  std::map<size_t, Trial> ended_;
};

}  // namespace gnisim::command

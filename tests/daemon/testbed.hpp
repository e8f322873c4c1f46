// A daemon's machine with one job on the simulated loop. Its processes are only entries in the tables: the
// test writes their rings and reads their memory, and nothing sleeps.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nic_sim/daemon/jobs/machine.hpp"
#include "nic_sim/daemon/time/simulated_loop.hpp"
#include "tests/support/catch.hpp"

namespace test {

using namespace gnisim;
using namespace gnisim::daemon;
using namespace std::chrono_literals;

// What has become of one transfer. The times count from the job's start.
struct Story {
  // As in "posted/rule landed/predecessor".
  std::string stops;
  std::optional<Duration> landed;
  std::optional<Duration> completed;
  std::string failure;
  // The places of its landing and of its completion among all events.
  uint64_t landing_turn = 0;
  uint64_t completion_turn = 0;
};

class Testbed {
 public:
  static constexpr uint32_t pes = 3;
  static constexpr uint64_t region_bytes = uint64_t{16} << 20;

  explicit Testbed(const std::vector<std::string>& rules = {}, protocol::JobOptions options = {});
  Testbed(const Testbed&) = delete;
  ~Testbed();

  Job& job() const { return *job_; }
  Process& process(uint32_t pe) const { return *pes_.at(pe).process; }
  NicAddress node(uint32_t pe) const { return process(pe).nic().address(); }
  DomainId domain() const { return DomainId{1}; }
  uint64_t* words(uint32_t pe) const { return &pes_.at(pe).memory.as<uint64_t>(); }
  // Empties the PE's one queue, which takes both source and remote events.
  size_t take_entries(uint32_t pe) const;

  // From the start of the poster's region to that of the target's, with one source event.
  Descriptor put(uint32_t to, Unit unit = Unit::fma, Order order = Order::none, uint64_t offset = 0,
                 uint64_t bytes = 8) const;
  // The daemon reads it at once.
  TransferId post(Descriptor descriptor, uint32_t from = 0);
  // For a record that is no post.
  void write(const Descriptor& descriptor, uint32_t from = 0);
  void detach(uint32_t pe);

  RuleId add_rule(const std::string& text) { return machine.rules().add({text}, {}); }
  void remove_rule(RuleId id) { machine.rules().remove(id, {}); }
  const Story& story(TransferId id) const { return stories_.at(id); }
  std::vector<std::string> notices() const { return job_->run().notices.take_lines(); }

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Stopped& stopped, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);

  SimulatedLoop loop;
  Machine machine{{}, loop};

 private:
  struct Poster {
    std::shared_ptr<Process> process;
    RingWriter ring;
    Mapping memory;
  };

  std::shared_ptr<Job> job_;
  UniqueFd launchers_pipe_;
  std::vector<Poster> pes_;
  std::map<TransferId, Story> stories_;
  uint64_t turn_ = 0;
};

// Stands for a link: it keeps the steps that it is given until the test answers them.
class FakeLink : public Transport {
 public:
  FakeLink(Testbed& testbed, uint32_t to, size_t window)
      : scheduler_(testbed.job().scheduler), window_(window) {
    scheduler_.route(testbed.node(to), *this);
  }

  void answer_oldest(const engine::Outcome& outcome = {});

  bool is_immediate() const override { return false; }
  bool has_room() const override { return unanswered.size() < window_; }
  uint64_t step_bytes_max(Unit /*unit*/) const override { return 1024; }
  engine::Outcome find_target(const Transaction& /*whole*/, engine::Route& /*route*/) const override {
    return {};
  }
  engine::Outcome send(Transfer& transfer, const Transaction& step, const engine::Route& route,
                       const StepFaults& step_faults) override;

  // All that have been sent.
  std::vector<std::pair<TransferId, Transaction>> steps;
  std::deque<Transfer*> unanswered;

 private:
  Scheduler& scheduler_;
  size_t window_;
};

}  // namespace test

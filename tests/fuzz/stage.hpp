// A daemon without its sockets. It runs a job of two PEs for a fuzz target, and another that must come to no
// harm.
#pragma once

#include "nic_sim/daemon/server/session.hpp"
#include "nic_sim/daemon/time/simulated_loop.hpp"
#include "nic_sim/protocol/client.hpp"
#include "tests/fuzz/far_host.hpp"

namespace fuzz {

// A post between the regions of a stage's PEs.
gnisim::Descriptor valid_descriptor(uint8_t variant, gnisim::NicAddress target);

// It does its work at once, and starts no process.
class NoBackground : public gnisim::daemon::Background {
  void run(std::function<void()> work, std::function<void()> then) override {
    work();
    then();
  }
  pid_t fork() override {
    errno = EAGAIN;
    return -1;
  }
  void read_to_end(gnisim::UniqueFd /*pipe*/, std::function<void(const std::string&)> then) override {
    then("");
  }
};

class Stage {
 public:
  static constexpr uint64_t region_bytes = 16384;
  // In each PE: mappable memory, registered with a queue, and private memory.
  static constexpr gnisim::Address mapped{0x10000};
  static constexpr gnisim::Address unmapped{0x20000};
  enum Role : size_t { launcher, first_pe, second_pe, stranger, other_launcher, other_pe, roles };

  // The second PE may be on another host, whose part the target then plays.
  enum class Placement { one_host, first_of_two_hosts, second_of_two_hosts };

  // `variant` picks the job's options.
  explicit Stage(uint8_t variant, Placement placement = Placement::one_host);
  Stage(const Stage&) = delete;
  ~Stage();

  // Gives the reply's body, or nothing for a refusal.
  std::optional<std::string> send(size_t role, uint16_t number, std::string body,
                                  gnisim::protocol::Fds fds = {});
  void hang_up(size_t role);
  // Null on one host.
  FarHost* far_host() { return far_host_; }
  // Lets the daemon work.
  void pump();
  const std::vector<gnisim::NicAddress>& nodes() const { return nodes_; }
  // Null once it has gone.
  gnisim::daemon::Process* process(gnisim::Pe pe);

 private:
  template <class Message>
  typename Message::Reply ask(size_t role, const Message& message, gnisim::UniqueFd file = {});
  gnisim::Mapping join(size_t role, const gnisim::protocol::LaunchOpened& opened, gnisim::Pe pe);

  void connect(size_t role);
  gnisim::protocol::LaunchOpened link_hosts(const gnisim::protocol::JobOptions& options, gnisim::Pe own);

  FarHost* far_host_ = nullptr;
  std::string answer_;
  gnisim::daemon::SimulatedLoop loop_;
  NoBackground background_;
  gnisim::UniqueFd doorbell_;
  gnisim::daemon::World world_;
  std::array<std::optional<gnisim::daemon::Session>, roles> sessions_;
  gnisim::LaunchId launch_{};
  std::vector<gnisim::NicAddress> nodes_;
  gnisim::Mapping other_memory_;
};

}  // namespace fuzz

// The transport to the nodes of one other host. It sends each step with its data, and takes the outcome and
// any fetched data from the reply.
//
// What is on its way there, or back, is limited to a window, which is smaller while the socket is full. The
// rest waits at its `link` gate, and in the end so does its poster.
#pragma once

#include <memory>
#include <vector>

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/links/retry_lines.hpp"
#include "nic_sim/daemon/traffic/scheduler.hpp"

namespace gnisim::daemon {

class RemoteTransport : public Transport {
 public:
  RemoteTransport(Scheduler& scheduler, Hosts& hosts, HostId host)
      : scheduler_(scheduler), hosts_(hosts), host_(host), replies_(scheduler.traffic().loop) {}

  bool is_idle() const { return bytes_under_way_ == 0; }

  bool is_immediate() const override { return false; }
  bool has_room() const override;
  uint64_t step_bytes_max(Unit /*unit*/) const override { return protocol::carried_bytes_max; }
  engine::Outcome find_target(const Transaction& whole, engine::Route& route) const override;
  engine::Outcome send(Transfer& transfer, const Transaction& step, const engine::Route& route,
                       const StepFaults& step_faults) override;

 private:
  // Pages that hold the data of one step, and can be lent to a link.
  using SendBuffer = std::shared_ptr<Mapping>;
  struct SentStep {
    Transfer* transfer;
    Transaction step;
    StepFaults faults;
  };

  // Null if the system gives none.
  SendBuffer take_send_buffer();
  void queue_reply(const SentStep& sent, Reply reply);
  // False if a lock is taken.
  bool take_reply(const SentStep& sent, Reply reply);

  Scheduler& scheduler_;
  Hosts& hosts_;
  HostId host_;
  uint64_t bytes_under_way_ = 0;
  // An AMO may keep a reply's data out of the initiator's memory for a moment.
  RetryLines replies_;
  std::vector<std::byte> scratch_;
  std::vector<SendBuffer> spare_buffers_;
};

}  // namespace gnisim::daemon

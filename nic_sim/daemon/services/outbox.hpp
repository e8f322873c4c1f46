// The letters that a job's processes have sent to shared message queues and dqueues, from their fates to
// their source entries.
#pragma once

#include <map>
#include <memory>

#include "nic_sim/daemon/services/services.hpp"

namespace gnisim::daemon {

class Outbox {
 public:
  Outbox(JobTraffic& traffic, Services& services) : traffic_(traffic), services_(services) {}

  // False if the letter is going to fail.
  bool send(Process& sender, protocol::SendLetter request);
  bool is_empty() const { return under_way_.empty(); }

 private:
  struct UnderWay {
    protocol::DeliverLetter delivery;
    Status status;
    // The sender's, which may have gone by the time that the letter lands.
    NicAddress node;
    uint32_t token;
    QueueId queue;
    uint64_t source_event;
    std::unique_ptr<Holds::Wait> wait;
  };

  void land(TransferId id);

  JobTraffic& traffic_;
  Services& services_;
  std::map<TransferId, UnderWay> under_way_;
};

}  // namespace gnisim::daemon

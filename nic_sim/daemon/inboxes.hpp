// Holds the messages of shared message queues and dqueues until their receivers fetch them.
#pragma once

#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

class Inboxes {
 public:
  explicit Inboxes(const Machine& machine) : machine_(machine) {}

  void open(Process& owner, const protocol::OpenInbox& request);
  void close(Process& owner, DomainId domain, protocol::InboxKind kind);
  protocol::Instances step_connection(Process& owner, const protocol::StepConnection& request);
  // Sending is these two, on the sender's host and on the receiver's.
  protocol::DeliverLetter address(Process& sender, protocol::SendLetter request);
  void deliver(const Partition& partition, protocol::DeliverLetter request);
  std::optional<protocol::Letter> fetch(Process& owner, const protocol::FetchLetter& request);

 private:
  struct Inbox {
    const Process* owner;
    protocol::InboxShape shape;
    std::deque<protocol::Letter> letters;
  };

  // The inboxes of one kind and credential on one node. A MSGQ's connections belong to all of them.
  struct Office {
    std::map<uint32_t, Inbox> inboxes;
    std::map<NicAddress, protocol::StepConnection::Step> connections;
    bool was_complete = false;
  };

  using Key = std::tuple<const Nic*, uint8_t, protocol::InboxKind>;

  Office& office_of(Process& owner, DomainId domain, protocol::InboxKind kind);

  const Machine& machine_;
  std::map<Key, Office> offices_;
};

}  // namespace gnisim::daemon

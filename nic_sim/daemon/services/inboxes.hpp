// Holds the messages of shared message queues and dqueues until their receivers fetch them.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>

#include "nic_sim/daemon/services/context.hpp"

namespace gnisim::daemon {

class Inboxes {
 public:
  explicit Inboxes(const ServiceContext& context) : context_(context) {}

  void open(Process& owner, const protocol::OpenInbox& request);
  void close(Process& owner, DomainId domain, protocol::InboxKind kind);
  protocol::Instances step_connection(Process& owner, const protocol::StepConnection& request);
  // A send is these two: the first runs where the sender does, and the second where the receiver does.
  protocol::DeliverLetter address(Process& sender, protocol::SendLetter request);
  void deliver(protocol::DeliverLetter request);
  std::optional<protocol::Letter> fetch(Process& owner, const protocol::FetchLetter& request);

 private:
  struct Inbox {
    const Process* owner;
    protocol::InboxShape shape;
    std::deque<protocol::Letter> letters;
  };

  // The inboxes of one kind and credential on one node. A MSGQ's connections belong to all of them.
  struct NodeInboxes {
    std::map<uint32_t, Inbox> inboxes;
    std::map<NicAddress, protocol::StepConnection::Step> connections;
    bool was_complete = false;
  };

  // The index of the NIC, and the credential.
  using Key = std::tuple<uint32_t, uint8_t, protocol::InboxKind>;

  NodeInboxes& inboxes_of(Process& owner, DomainId domain, protocol::InboxKind kind);

  const ServiceContext& context_;
  std::map<Key, NodeInboxes> nodes_;
};

}  // namespace gnisim::daemon

// Holds the messages of shared message queues and dqueues until their receivers fetch them. A letter takes
// its credit and its place when it is sent, and may land later. Those of one sender come out in the order of
// sending.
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
  // The first of these runs where the sender does, and the others where the receiver does.
  protocol::AdmitLetter address(Process& sender, const protocol::ReserveLetter& request);
  uint64_t admit(const protocol::AdmitLetter& admitted);
  void deliver(protocol::DeliverLetter delivered);
  std::optional<protocol::Letter> fetch(Process& owner, const protocol::FetchLetter& request);

 private:
  struct Place {
    uint64_t ticket;
    protocol::Instance sender;
    // Empty until it has landed.
    std::optional<protocol::Letter> letter;
  };
  struct Inbox {
    const Process* owner;
    protocol::InboxShape shape;
    std::deque<Place> places;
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
  // Null if there is none.
  Inbox* inbox_of(protocol::Instance receiver, uint8_t credential, protocol::InboxKind kind);

  const ServiceContext& context_;
  uint64_t last_ticket_ = 0;
  std::map<Key, NodeInboxes> nodes_;
};

}  // namespace gnisim::daemon

#include "nic_sim/daemon/inboxes.hpp"

#include <algorithm>

#include "nic_sim/daemon/refuse.hpp"

namespace gnisim::daemon {

using protocol::InboxKind;
using Step = protocol::StepConnection::Step;

Inboxes::Office& Inboxes::office_of(Process& owner, DomainId domain, InboxKind kind) {
  const Domain& found = owner.domain(domain);
  const auto office = offices_.find({&owner.nic, found.credential, kind});
  if (office == offices_.end() || !office->second.inboxes.contains(found.instance))
    refuse(Code::invalid_param, "the domain has no such queue");
  return office->second;
}

void Inboxes::open(Process& owner, const protocol::OpenInbox& request) {
  const Domain& domain = owner.domain(request.domain);
  Office& office = offices_[{&owner.nic, domain.credential, request.kind}];
  if (office.inboxes.contains(domain.instance))
    refuse(Code::invalid_state, "instance {} has such a queue already", domain.instance);
  if (request.kind == InboxKind::msgq && !office.inboxes.empty()) {
    const protocol::InboxShape& shape = office.inboxes.begin()->second.shape;
    if (shape != request.shape)
      refuse(Code::invalid_state, "the attributes differ from those of the node's message queue");
    if (office.inboxes.size() == shape.instances)
      refuse(Code::invalid_state, "the node's message queue has all its {} instances", shape.instances);
  }
  office.inboxes[domain.instance] = {&owner, request.shape, {}};
  office.was_complete |= office.inboxes.size() == request.shape.instances;
}

void Inboxes::close(Process& owner, DomainId domain, InboxKind kind) {
  const Domain& found = owner.domain(domain);
  const auto office = offices_.find({&owner.nic, found.credential, kind});
  if (office == offices_.end()) return;
  office->second.inboxes.erase(found.instance);
  if (office->second.inboxes.empty()) offices_.erase(office);
}

protocol::Instances Inboxes::step_connection(Process& owner, const protocol::StepConnection& request) {
  Office& office = office_of(owner, request.domain, InboxKind::msgq);
  const protocol::InboxShape& shape = office.inboxes.begin()->second.shape;
  const auto connection = office.connections.find(request.peer);
  const bool known = connection != office.connections.end();
  if (request.step != Step::release && office.inboxes.size() != shape.instances) {
    refuse(Code::no_permission, "{} of the node's {} instances {}", shape.instances - office.inboxes.size(),
           shape.instances,
           office.was_complete ? "have released the queue" : "have yet to call GNI_MsgqInit");
  }
  if (request.step != Step::offer && !known)
    refuse(Code::no_match, "GNI_MsgqGetConnAttrs has not been called for node {}", raw(request.peer));
  if (request.step == Step::release) {
    office.connections.erase(connection);
  } else if (known && connection->second >= request.step) {
    refuse(Code::invalid_state, "that has been done for node {} already", raw(request.peer));
  } else if (!known && office.connections.size() >= shape.connections) {
    refuse(Code::no_resource, "all {} connections of num_msgq_eps are in use", shape.connections);
  } else {
    office.connections[request.peer] = request.step;
  }
  protocol::Instances instances;
  for (const auto& [id, inbox] : office.inboxes) instances.ids.push_back(id);
  return instances;
}

protocol::DeliverLetter Inboxes::address(Process& sender, protocol::SendLetter request) {
  const Domain& domain = sender.domain(request.domain);
  const protocol::Instance receiver = request.letter.other;
  if (const Office& own = office_of(sender, request.domain, request.kind); request.kind == InboxKind::msgq) {
    const auto connection = own.connections.find(receiver.nic);
    if (connection == own.connections.end())
      refuse(Code::no_match, "there is no connection to node {}", raw(receiver.nic));
    if (connection->second != Step::connect)
      refuse(Code::invalid_state, "GNI_MsgqConnect has not been called for node {}", raw(receiver.nic));
  }
  return {
      {sender.nic.address(), domain.instance}, domain.credential, request.kind, std::move(request.letter)};
}

void Inboxes::deliver(const Partition& partition, protocol::DeliverLetter request) {
  const protocol::Instance receiver = request.letter.other;
  const Nic* nic = machine_.nic(receiver.nic);
  const auto office = offices_.find({nic, request.credential, request.kind});
  if (office == offices_.end() || &nic->partition() != &partition ||
      !office->second.inboxes.contains(receiver.id)) {
    refuse(Code::no_match, "instance {} on node {} has no such queue", receiver.id, raw(receiver.nic));
  }
  Inbox& inbox = office->second.inboxes.at(receiver.id);
  if (request.letter.data.size() > inbox.shape.message_bytes) {
    refuse(Code::size_error, "a message of {} bytes is over the queue's limit of {}",
           request.letter.data.size(), inbox.shape.message_bytes);
  }
  // A MSGQ has its credits for each connection, a dqueue for all senders together.
  const auto unread =
      std::count_if(inbox.letters.begin(), inbox.letters.end(), [&](const protocol::Letter& letter) {
        return request.kind == InboxKind::dqueue || letter.other.nic == request.sender.nic;
      });
  if (unread >= inbox.shape.credits) refuse(Code::not_done, "the receiver has {} messages unread", unread);
  request.letter.other = request.sender;
  inbox.letters.push_back(std::move(request.letter));
  inbox.owner->announce_mail();
}

std::optional<protocol::Letter> Inboxes::fetch(Process& owner, const protocol::FetchLetter& request) {
  auto& letters = office_of(owner, request.domain, request.kind)
                      .inboxes.at(owner.domain(request.domain).instance)
                      .letters;
  if (letters.empty()) return std::nullopt;
  protocol::Letter letter = std::move(letters.front());
  letters.pop_front();
  return letter;
}

}  // namespace gnisim::daemon

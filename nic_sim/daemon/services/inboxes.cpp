#include "nic_sim/daemon/services/inboxes.hpp"

#include <algorithm>
#include <set>

namespace gnisim::daemon {

using protocol::InboxKind;
using Step = protocol::StepConnection::Step;

Inboxes::NodeInboxes& Inboxes::inboxes_of(Process& owner, DomainId domain, InboxKind kind) {
  const CommunicationDomain& found = owner.domain(domain);
  const auto node = nodes_.find({owner.nic().index(), found.credential, kind});
  if (node == nodes_.end() || !node->second.inboxes.contains(found.instance))
    refuse(Code::invalid_param, "the domain has no such queue");
  return node->second;
}

void Inboxes::open(Process& owner, const protocol::OpenInbox& request) {
  const CommunicationDomain& domain = owner.domain(request.domain);
  NodeInboxes& node = nodes_[{owner.nic().index(), domain.credential, request.kind}];
  if (node.inboxes.contains(domain.instance))
    refuse(Code::invalid_state, "instance {} has such a queue already", domain.instance);
  if (request.kind == InboxKind::msgq && !node.inboxes.empty()) {
    const protocol::InboxShape& shape = node.inboxes.begin()->second.shape;
    if (shape != request.shape)
      refuse(Code::invalid_state, "the attributes differ from those of the node's message queue");
    if (node.inboxes.size() == shape.instances)
      refuse(Code::invalid_state, "the node's message queue has all its {} instances", shape.instances);
  }
  node.inboxes[domain.instance] = {&owner, request.shape, {}};
  node.was_complete |= node.inboxes.size() == request.shape.instances;
}

void Inboxes::close(Process& owner, DomainId domain, InboxKind kind) {
  const CommunicationDomain& found = owner.domain(domain);
  const auto node = nodes_.find({owner.nic().index(), found.credential, kind});
  if (node == nodes_.end()) return;
  node->second.inboxes.erase(found.instance);
  if (node->second.inboxes.empty()) nodes_.erase(node);
}

protocol::Instances Inboxes::step_connection(Process& owner, const protocol::StepConnection& request) {
  NodeInboxes& node = inboxes_of(owner, request.domain, InboxKind::msgq);
  const protocol::InboxShape& shape = node.inboxes.begin()->second.shape;
  const auto connection = node.connections.find(request.peer);
  const bool known = connection != node.connections.end();
  if (request.step != Step::release && node.inboxes.size() != shape.instances) {
    refuse(Code::no_permission, "{} of the node's {} instances {}", shape.instances - node.inboxes.size(),
           shape.instances, node.was_complete ? "have released the queue" : "have yet to call GNI_MsgqInit");
  }
  if (request.step != Step::offer && !known)
    refuse(Code::no_match, "GNI_MsgqGetConnAttrs has not been called for node {}", raw(request.peer));
  if (request.step == Step::release) {
    node.connections.erase(connection);
  } else if (known && connection->second >= request.step) {
    refuse(Code::invalid_state, "that has been done for node {} already", raw(request.peer));
  } else if (!known && node.connections.size() >= shape.connections) {
    refuse(Code::no_resource, "all {} connections of num_msgq_eps are in use", shape.connections);
  } else {
    node.connections[request.peer] = request.step;
  }
  protocol::Instances instances;
  for (const auto& [id, inbox] : node.inboxes) instances.ids.push_back(id);
  return instances;
}

protocol::AdmitLetter Inboxes::address(Process& sender, const protocol::ReserveLetter& request) {
  const CommunicationDomain& domain = sender.domain(request.domain);
  const protocol::Instance receiver = request.receiver;
  if (const NodeInboxes& own = inboxes_of(sender, request.domain, request.kind);
      request.kind == InboxKind::msgq) {
    const auto connection = own.connections.find(receiver.nic);
    if (connection == own.connections.end())
      refuse(Code::no_match, "there is no connection to node {}", raw(receiver.nic));
    if (connection->second != Step::connect)
      refuse(Code::invalid_state, "GNI_MsgqConnect has not been called for node {}", raw(receiver.nic));
  }
  return {{sender.nic().address(), domain.instance}, domain.credential, request};
}

Inboxes::Inbox* Inboxes::inbox_of(protocol::Instance receiver, uint8_t credential, InboxKind kind) {
  const Nic* nic = context_.nic(receiver.nic);
  const auto node = nic == nullptr ? nodes_.end() : nodes_.find({nic->index(), credential, kind});
  if (node == nodes_.end()) return nullptr;
  const auto found = node->second.inboxes.find(receiver.id);
  return found != node->second.inboxes.end() ? &found->second : nullptr;
}

uint64_t Inboxes::admit(const protocol::AdmitLetter& admitted) {
  const protocol::ReserveLetter& request = admitted.request;
  if (const Nic* nic = context_.nic(request.receiver.nic); nic != nullptr && nic->is_cut_off()) return 0;
  Inbox* inbox = inbox_of(request.receiver, admitted.credential, request.kind);
  if (inbox == nullptr)
    refuse(Code::no_match, "instance {} on node {} has no such queue", request.receiver.id,
           raw(request.receiver.nic));
  if (request.bytes > inbox->shape.message_bytes) {
    refuse(Code::size_error, "a message of {} bytes is over the queue's limit of {}", request.bytes,
           inbox->shape.message_bytes);
  }
  // A MSGQ has its credits for each connection, a dqueue for all senders together.
  const auto unread = std::count_if(inbox->places.begin(), inbox->places.end(), [&](const Place& place) {
    return request.kind == InboxKind::dqueue || place.sender.nic == admitted.sender.nic;
  });
  if (unread >= inbox->shape.credits) refuse(Code::not_done, "the receiver has {} messages unread", unread);
  inbox->places.push_back({++last_ticket_, admitted.sender, {}});
  return last_ticket_;
}

void Inboxes::deliver(protocol::DeliverLetter delivered) {
  Inbox* inbox = inbox_of(delivered.receiver, delivered.credential, delivered.kind);
  if (inbox == nullptr) return;
  const auto place = std::find_if(inbox->places.begin(), inbox->places.end(),
                                  [&](const Place& each) { return each.ticket == delivered.ticket; });
  if (place == inbox->places.end()) return;
  if (delivered.letter) {
    place->letter = std::move(delivered.letter);
    place->letter->sender = place->sender;
  } else {
    inbox->places.erase(place);
  }
  // The end of a lost one may let later ones out.
  inbox->owner->announce_mail();
}

std::optional<protocol::Letter> Inboxes::fetch(Process& owner, const protocol::FetchLetter& request) {
  auto& places = inboxes_of(owner, request.domain, request.kind)
                     .inboxes.at(owner.domain(request.domain).instance)
                     .places;
  std::set<protocol::Instance> late_senders;
  for (auto place = places.begin(); place != places.end(); ++place) {
    if (!place->letter) late_senders.insert(place->sender);
    if (late_senders.contains(place->sender)) continue;
    std::optional<protocol::Letter> letter = std::move(place->letter);
    places.erase(place);
    return letter;
  }
  return std::nullopt;
}

}  // namespace gnisim::daemon

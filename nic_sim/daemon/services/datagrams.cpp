#include "nic_sim/daemon/services/datagrams.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <vector>
namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;
using protocol::DatagramState;

// An instance that has just reaped an exchange is often about to post a bound answer, which must win over its
// wildcard. A caller that repeats itself is waiting for just that answer; one with new data is streaming.
constexpr Duration answer_grace = 100us;
constexpr Duration answer_grace_for_repeat = 20ms;
// A datagram to oneself is its own answer, unless a wildcard turns up.
constexpr Duration wildcard_grace = 50ms;
// libfabric has no code for a datagram that times out, so the driver must outlast the odd lost packet.
constexpr uint32_t driver_resends = 10;

}  // namespace

protocol::Station station_of(Process& owner, DomainId domain) {
  const CommunicationDomain& found = owner.domain(domain);
  return {found.credential, {owner.nic().address(), found.instance}};
}

Datagrams::Datagram& Datagrams::owned(const Owner& owner, uint64_t ticket) {
  const auto found = datagrams_.find(ticket);
  if (found == datagrams_.end() || found->second.owner != owner)
    refuse(Code::no_match, "the endpoint has no datagram");
  return found->second;
}

void Datagrams::require_unengaged(const Name& name, const std::optional<protocol::Instance>& peer) const {
  if (const auto station = stations_.find(name);
      peer && station != stations_.end() && station->second.engaged.contains(*peer))
    refuse(Code::no_resource, "an exchange with instance {} on node {} has not been reaped; test it first",
           peer->id, raw(peer->nic));
}

bool Datagrams::is_cut_off(const Datagram& datagram) const {
  const Nic* nic = datagram.is_wildcard ? nullptr : context_.nic(datagram.peer->nic);
  return nic != nullptr && nic->is_cut_off();
}

ModelTime Datagrams::arrival_of(const Datagram& datagram) const {
  return context_.latency
             ? datagram.departure() + context_.latency(datagram.name.instance.nic, datagram.peer->nic)
             : ModelTime();
}

protocol::AdmitDatagram Datagrams::prepare(JobTraffic& traffic, Process& owner,
                                           protocol::PostDatagram request) const {
  protocol::AdmitDatagram prepared{owner.token, station_of(owner, request.domain), std::move(request)};
  protocol::PostDatagram& datagram = prepared.datagram;
  if (datagram.data.size() > datagram_bytes_max)
    refuse(Code::size_error, "a datagram holds at most {} bytes", datagram_bytes_max);
  if (!datagram.peer) return prepared;
  require_unengaged(prepared.station, datagram.peer);

  const ModelTime now = traffic.loop.now();
  const faults::Subject subject{.from = owner.pe,
                                .to = context_.router.pe_of(*datagram.peer),
                                .traffic = Traffic::datagram,
                                .bytes = datagram.data.size(),
                                .resends = driver_resends,
                                .payload_bytes = datagram.data.size(),
                                .site = owner.site(datagram.site).get(),
                                .posted = traffic.clock.read(now),
                                .to_node = datagram.peer->nic};
  const faults::Fate fate = traffic.is_steered() ? traffic.steering->decide(owner, subject) : faults::Fate();
  const TransferId id = traffic.new_id();
  traffic.events.publish(event::Posted{id, subject, now, nullptr});
  prepared.fate.transfer_id = raw(id);
  if (fate.killer) refuse(Code::invalid_state, "the process has been killed");
  if (fate.flipped_bit) faults::flip_bit(std::as_writable_bytes(std::span(datagram.data)), *fate.flipped_bit);
  if (fate.error) prepared.fate.failure = fate.is_lost ? DatagramState::timeout : DatagramState::error;
  // A datagram has no part that could be late.
  for (const faults::Fate::Hold& hold : fate.holds) {
    if (!hold.is_late()) prepared.fate.holds.push_back({hold.rule, hold.time.count()});
  }
  return prepared;
}

uint64_t Datagrams::admit(JobTraffic& traffic, protocol::AdmitDatagram admitted) {
  protocol::PostDatagram& request = admitted.datagram;
  const Name name = admitted.station;
  require_unengaged(name, request.peer);
  const uint64_t ticket = ++last_ticket_;
  Datagram& posted = datagrams_[ticket] = {{&traffic, name.instance.nic, admitted.token},
                                           name,
                                           request.peer,
                                           !request.peer,
                                           request.id,
                                           std::move(request.data),
                                           traffic.loop.now(),
                                           admitted.fate.failure,
                                           admitted.fate.transfer_id};
  if (posted.is_wildcard) {
    stations_[name].wildcards.insert(ticket);
    match_callers(name);
    return ticket;
  }
  std::vector<Holds::Hold> holds;
  for (const auto& [rule, nanoseconds] : admitted.fate.holds)
    holds.push_back({rule, std::clamp(Duration(nanoseconds), {}, faults::time_max)});
  posted.wait = traffic.holds.wait(std::move(holds), posted.posted, [this, ticket] { match(ticket); });
  stations_[name].engaged.emplace(*request.peer, ticket);
  stations_[posted.callee()].callers.insert(ticket);
  match(ticket);
  return ticket;
}

void Datagrams::note_cut_off() {
  for (const auto& [ticket, datagram] : datagrams_) {
    if (is_cut_off(datagram)) match(ticket);
  }
}

bool Datagrams::holds_any_of(const JobTraffic& traffic) const {
  return std::any_of(datagrams_.begin(), datagrams_.end(), [&](const auto& ticketed) {
    return ticketed.second.owner.traffic == &traffic && ticketed.second.is_held();
  });
}

void Datagrams::match_later(uint64_t ticket, ModelTime time) {
  datagrams_.at(ticket).grace = context_.loop.at(time, [this, ticket] { match(ticket); });
}

void Datagrams::match_callers(const Name& name) {
  const auto station = stations_.find(name);
  if (station == stations_.end() || station->second.wildcards.empty()) return;
  for (const uint64_t ticket : std::set(station->second.callers)) match(ticket);
}

void Datagrams::match(uint64_t ticket) {
  const auto found = datagrams_.find(ticket);
  if (found == datagrams_.end() || found->second.state != DatagramState::pending) return;
  const Datagram& caller = found->second;
  if (caller.is_held()) return;
  const ModelTime now = context_.loop.now();
  if (caller.failure || is_cut_off(caller))
    return finish(ticket, caller.failure.value_or(DatagramState::timeout));

  if (now < arrival_of(caller)) return match_later(ticket, arrival_of(caller));

  Station& callee = stations_[caller.callee()];
  for (auto [engaged, end] = callee.engaged.equal_range(caller.name.instance); engaged != end; ++engaged) {
    if (engaged->second == ticket) continue;
    const Datagram& answer = datagrams_.at(engaged->second);
    if (answer.state == DatagramState::pending && !answer.is_held() && !answer.failure &&
        arrival_of(answer) <= now)
      exchange(ticket, engaged->second);
    return;
  }
  if (callee.wildcards.empty()) {
    if (caller.callee() != caller.name) return;
    return now < caller.departure() + wildcard_grace
               ? match_later(ticket, caller.departure() + wildcard_grace)
               : exchange(ticket, ticket);
  }
  if (const auto last = callee.last_reaped.find(caller.name.instance); last != callee.last_reaped.end()) {
    const auto open_at =
        last->second.at + (last->second.incoming == caller.outgoing ? answer_grace_for_repeat : answer_grace);
    if (now < open_at) return match_later(ticket, open_at);
  }
  const uint64_t wildcard = *callee.wildcards.begin();
  datagrams_.at(wildcard).peer = caller.name.instance;
  callee.engaged.emplace(caller.name.instance, wildcard);
  exchange(ticket, wildcard);
}

void Datagrams::exchange(uint64_t caller, uint64_t answer) {
  datagrams_.at(caller).incoming = datagrams_.at(answer).outgoing;
  datagrams_.at(answer).incoming = datagrams_.at(caller).outgoing;
  finish(caller, DatagramState::completed);
  if (answer != caller) finish(answer, DatagramState::completed);
}

void Datagrams::finish(uint64_t ticket, DatagramState state) {
  Datagram& datagram = datagrams_.at(ticket);
  Station& station = stations_[datagram.name];
  datagram.state = state;
  station.wildcards.erase(ticket);
  station.finished.push_back(ticket);
  if (!datagram.is_wildcard) stations_[datagram.callee()].callers.erase(ticket);
  tell(datagram.owner, datagram.transfer_id, state);
}

void Datagrams::tell(const Owner& owner, uint64_t transfer_id, DatagramState state) const {
  const protocol::DatagramNews news{owner.node, owner.token, transfer_id, state};
  const Nic* nic = context_.nic(owner.node);
  nic != nullptr && !nic->is_here() ? context_.forwarder->forward(news) : take_news(*owner.traffic, news);
}

void Datagrams::take_news(JobTraffic& traffic, const protocol::DatagramNews& news) const {
  constexpr std::array<const char*, 5> failures = {"", "", "GNI_POST_ERROR", "GNI_POST_TIMEOUT",
                                                   "GNI_POST_TERMINATED"};
  if (const Process* owner = context_.router.process(*context_.domain, news.node, news.token))
    owner->announce_mail();
  // A wildcard is no transfer.
  if (news.transfer_id == 0) return;
  const TransferId id{news.transfer_id};
  if (news.state == DatagramState::completed) traffic.events.publish(event::Landed{id});
  traffic.events.publish(event::Completed{id, failures.at(raw(news.state))});
}

void Datagrams::erase(uint64_t ticket) {
  if (datagrams_.at(ticket).state == DatagramState::pending) finish(ticket, DatagramState::terminated);
  const Datagram datagram = std::move(datagrams_.extract(ticket).mapped());
  Station& station = stations_[datagram.name];
  station.finished.remove(ticket);
  std::erase_if(station.engaged, [=](const auto& engaged) { return engaged.second == ticket; });
  if (datagram.state == DatagramState::completed)
    station.last_reaped[*datagram.peer] = {context_.loop.now(), datagram.incoming};
}

protocol::DatagramSeen Datagrams::test(const Owner& owner, uint64_t ticket) {
  const Datagram& datagram = owned(owner, ticket);
  protocol::DatagramSeen seen{datagram.state, datagram.peer.value_or(protocol::Instance{}),
                              datagram.id.value_or(0), datagram.incoming};
  if (seen.state != DatagramState::pending) {
    const Name name = datagram.name;
    erase(ticket);
    match_callers(name);
  }
  return seen;
}

protocol::DatagramSeen Datagrams::probe(const protocol::ProbeStation& probed) {
  const protocol::ProbeDatagrams& request = probed.request;
  Station& station = stations_[probed.station];
  if (request.waiting && !station.farewells.empty()) {
    const uint64_t id = station.farewells.front();
    station.farewells.pop_front();
    return {DatagramState::terminated, {}, id, {}};
  }
  for (const uint64_t ticket : station.finished) {
    const Datagram& datagram = datagrams_.at(ticket);
    if (datagram.id || !request.by_id)
      return {datagram.state, datagram.peer.value_or(protocol::Instance{}), datagram.id.value_or(0), {}};
  }
  return {};
}

void Datagrams::cancel(const Owner& owner, const protocol::CancelDatagram& request) {
  const Datagram& datagram = owned(owner, request.ticket);
  if (!request.endpoint_gone) {
    if (datagram.state == DatagramState::pending) finish(request.ticket, DatagramState::terminated);
    return;
  }
  const Name name = datagram.name;
  // A thread is told to end by a datagram to itself, whose endpoint goes before the thread can look.
  if (datagram.id && !datagram.is_wildcard && datagram.callee() == name)
    stations_[name].farewells.push_back(*datagram.id);
  erase(request.ticket);
  tell(owner, 0, DatagramState::terminated);
  match_callers(name);
}

void Datagrams::close(const protocol::Station& closed) {
  const auto found = stations_.find(closed);
  if (found == stations_.end()) return;
  Station& station = found->second;
  while (!station.wildcards.empty()) erase(*station.wildcards.begin());
  while (!station.engaged.empty()) erase(station.engaged.begin()->second);
  while (!station.finished.empty()) erase(station.finished.front());
  station.last_reaped.clear();
  station.farewells.clear();
  std::erase_if(stations_, [](const auto& named) {
    const Station& idle = named.second;
    return idle.wildcards.empty() && idle.engaged.empty() && idle.callers.empty() && idle.finished.empty() &&
           idle.last_reaped.empty() && idle.farewells.empty();
  });
}

}  // namespace gnisim::daemon

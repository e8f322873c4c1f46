#include "nic_sim/daemon/datagrams.hpp"

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/daemon/router.hpp"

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

protocol::Station Datagrams::station_of(Process& owner, DomainId domain) {
  const Domain& found = owner.domain(domain);
  return {found.credential, {owner.nic.address(), found.instance}};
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
  const Nic* nic = datagram.wildcard ? nullptr : machine_.nic(datagram.peer->nic);
  return nic != nullptr && nic->far_host() && hosts_.is_lost(*nic->far_host());
}

protocol::AdmitDatagram Datagrams::prepare(Process& owner, protocol::PostDatagram request) const {
  protocol::AdmitDatagram prepared{owner.token, station_of(owner, request.domain), std::move(request)};
  protocol::PostDatagram& datagram = prepared.datagram;
  if (datagram.data.size() > datagram_bytes_max)
    refuse(Code::size_error, "a datagram holds at most {} bytes", datagram_bytes_max);
  if (!datagram.peer) return prepared;
  require_unengaged(name_of(*owner.job, prepared.station), datagram.peer);
  const auto now = Clock::now();
  const faults::Subject subject{.from = owner.pe,
                                .to = pe_of_instance(machine_, *datagram.peer),
                                .traffic = Traffic::datagram,
                                .bytes = datagram.data.size(),
                                .resends = driver_resends,
                                .payload_bytes = datagram.data.size(),
                                .site = owner.site(datagram.site).get()};
  const faults::Fate fate = owner.job->rules().decide(owner, subject, datagram.site, now);
  if (owner.job->observers().wants_transfers())
    prepared.fate.observed = owner.job->observers().note_post(subject, now);
  if (fate.killer) refuse(Code::invalid_state, "the process has been killed");
  if (fate.flipped_bit) faults::flip_bit(std::as_writable_bytes(std::span(datagram.data)), *fate.flipped_bit);
  if (fate.error) prepared.fate.failure = fate.is_lost ? DatagramState::timeout : DatagramState::error;
  // A datagram has no part that could be late.
  for (const faults::Fate::Hold& hold : fate.holds) {
    if (hold.part < faults::Part::head) prepared.fate.holds.push_back({hold.rule, hold.time.count()});
  }
  return prepared;
}

uint64_t Datagrams::admit(const Owner& owner, protocol::AdmitDatagram admitted) {
  protocol::PostDatagram& request = admitted.datagram;
  const Name name = name_of(*owner.job, admitted.station);
  require_unengaged(name, request.peer);
  Station& station = stations_[name];
  faults::Fate fate;
  for (const auto& [rule, nanoseconds] : admitted.fate.holds)
    fate.holds.push_back({rule, Duration(nanoseconds)});
  const auto now = Clock::now();
  const auto leaves_at = owner.job->rules().release_time(fate, now);
  const uint64_t ticket = ++last_ticket_;
  const Datagram& posted = datagrams_[ticket] = {owner,
                                                 name,
                                                 request.peer,
                                                 !request.peer,
                                                 request.id,
                                                 std::move(request.data),
                                                 {},
                                                 DatagramState::pending,
                                                 now,
                                                 fate,
                                                 admitted.fate.failure,
                                                 leaves_at,
                                                 admitted.fate.observed};
  if (posted.wildcard) {
    station.wildcards.insert(ticket);
    match_callers(name);
  } else {
    station.engaged.emplace(*request.peer, ticket);
    stations_[peer_of(posted)].callers.insert(ticket);
    match(ticket);
  }
  return ticket;
}

void Datagrams::review() {
  for (auto& [ticket, datagram] : datagrams_) {
    if (is_cut_off(datagram)) match(ticket);
    if (datagram.fate.holds.empty()) continue;
    const auto release = datagram.owner.job->rules().release_time(datagram.fate, datagram.posted);
    if (std::exchange(datagram.leaves_at, release) != release) match(ticket);
  }
}

bool Datagrams::holds_any_of(const Job& job) const {
  return std::any_of(datagrams_.begin(), datagrams_.end(), [&, now = Clock::now()](const auto& ticketed) {
    return ticketed.second.owner.job.get() == &job && ticketed.second.leaves_at > now;
  });
}

void Datagrams::match_later(uint64_t ticket, Clock::time_point at) {
  timers_(at - Clock::now(), [this, ticket] { match(ticket); });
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
  const auto now = Clock::now();
  if (now < caller.leaves_at) return match_later(ticket, caller.leaves_at);
  if (caller.failure || is_cut_off(caller))
    return finish(ticket, caller.failure.value_or(DatagramState::timeout));

  Station& callee = stations_[peer_of(caller)];
  for (auto [engaged, end] = callee.engaged.equal_range(caller.name.instance); engaged != end; ++engaged) {
    if (engaged->second == ticket) continue;
    const Datagram& answer = datagrams_.at(engaged->second);
    if (answer.state == DatagramState::pending && now >= answer.leaves_at && !answer.failure)
      exchange(ticket, engaged->second);
    return;
  }
  if (callee.wildcards.empty()) {
    if (peer_of(caller) != caller.name) return;
    return now < caller.leaves_at + wildcard_grace ? match_later(ticket, caller.leaves_at + wildcard_grace)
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
  if (!datagram.wildcard) stations_[peer_of(datagram)].callers.erase(ticket);
  tell(datagram.owner, datagram.observed, state);
}

void Datagrams::tell(const Owner& owner, uint64_t observed, DatagramState state) const {
  const protocol::DatagramNews news{owner.token, observed, state};
  owner.host == hosts_.own() ? take_news(*owner.job, news) : hosts_.tell(owner.host, news);
}

void Datagrams::take_news(Job& job, const protocol::DatagramNews& news) {
  constexpr std::array<const char*, 5> outcomes = {"", "", "GNI_POST_ERROR", "GNI_POST_TIMEOUT",
                                                   "GNI_POST_TERMINATED"};
  if (const Process* owner = job.partition().process_with(news.token)) owner->announce_mail();
  if (news.state == DatagramState::completed) job.observers().note_landing(news.observed);
  job.observers().note_completion(news.observed, outcomes.at(raw(news.state)));
}

void Datagrams::erase(uint64_t ticket) {
  if (datagrams_.at(ticket).state == DatagramState::pending) finish(ticket, DatagramState::terminated);
  const Datagram datagram = datagrams_.extract(ticket).mapped();
  Station& station = stations_[datagram.name];
  station.finished.remove(ticket);
  std::erase_if(station.engaged, [=](const auto& engaged) { return engaged.second == ticket; });
  if (datagram.state == DatagramState::completed)
    station.last_reaped[*datagram.peer] = {Clock::now(), datagram.incoming};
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

protocol::DatagramSeen Datagrams::probe(const Job& job, const protocol::ProbeStation& probed) {
  const protocol::ProbeDatagrams& request = probed.request;
  Station& station = stations_[name_of(job, probed.station)];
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
  if (datagram.id && !datagram.wildcard && peer_of(datagram) == name)
    stations_[name].farewells.push_back(*datagram.id);
  erase(request.ticket);
  tell(owner, 0, DatagramState::terminated);
  match_callers(name);
}

void Datagrams::close(const Job& job, const protocol::Station& closed) {
  const auto found = stations_.find(name_of(job, closed));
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

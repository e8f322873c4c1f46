// The daemon matches datagrams. It moves the process's mail counter whenever it has news, and a poll asks it
// again only after that.
#include <cinttypes>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/endpoint.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

using protocol::DatagramSeen;
using protocol::DatagramState;

constexpr uint64_t no_id = ~uint64_t{0};

enum class Probe : uint8_t { any, by_id, waiting };

uint64_t datagrams_of(protocol::Instance poster) {
  return port::name_for("datagrams", poster.nic, poster.id);
}

gni_return_t post(const char* call, gni_ep* endpoint, const void* data, uint16_t length, void* reply,
                  uint16_t capacity, std::optional<uint64_t> id) {
  if (!is_live(endpoint)) return reject_handle(call, "ep_hndl", endpoint);
  if (id == no_id) return reject(call, GNI_RC_INVALID_PARAM, "-1 is not a datagram id");
  if (length > GNI_DATAGRAM_MAXSIZE || capacity > GNI_DATAGRAM_MAXSIZE)
    return reject(call, GNI_RC_SIZE_ERROR, "a datagram holds at most %d bytes, not %u out and %u in",
                  GNI_DATAGRAM_MAXSIZE, length, capacity);
  if ((data == nullptr && length != 0) || (reply == nullptr && capacity != 0))
    return reject_null(call, "a buffer");
  if (endpoint->datagram)
    return reject(call, GNI_RC_ERROR_RESOURCE, "the endpoint has a datagram that has not been reaped");
  return guarded(call, [&] {
    protocol::PostDatagram request{
        endpoint->nic->domain,
        {},
        id,
        length != 0 ? std::string(static_cast<const char*>(data), length) : std::string()};
    if (endpoint->bound) request.peer = protocol::Instance{endpoint->target, endpoint->remote_id};
    port::note(GNISIM_NOTE_RELEASE, datagrams_of({endpoint->nic->port->address(), endpoint->nic->instance}));
    endpoint->datagram_taker = 0;
    request.site = endpoint->nic->port->current_site();
    endpoint->datagram = gni_ep::Datagram{endpoint->nic->port->ask(request).count, id, reply, capacity};
  });
}

gni_return_t find(const char* call, const gni_ep* endpoint, std::optional<uint64_t> id) {
  if (!is_live(endpoint)) return reject_handle(call, "ep_hndl", endpoint);
  // Programs also poll endpoints that have no datagram, so only a second taker is worth a word.
  if (!endpoint->datagram && endpoint->datagram_taker != 0 && endpoint->datagram_taker != gettid())
    return reject(call, GNI_RC_NO_MATCH, "the endpoint's datagram has been taken already, by thread %d",
                  endpoint->datagram_taker);
  return endpoint->datagram && (!id || endpoint->datagram->id == id) ? GNI_RC_SUCCESS : GNI_RC_NO_MATCH;
}

struct Answer {
  gni_post_state_t* state;
  uint32_t* remote_addr;
  uint32_t* remote_id;
};

[[gnu::noinline]] gni_return_t test(const char* call, gni_ep* endpoint, std::optional<uint64_t> id,
                                    Answer answer) {
  if (answer.state == nullptr || answer.remote_addr == nullptr || answer.remote_id == nullptr)
    return reject_null(call, "an output");
  if (const gni_return_t result = find(call, endpoint, id); result != GNI_RC_SUCCESS) return result;
  Port& port = *endpoint->nic->port;
  const uint64_t mail = uint64_t{port.page().mail.load()} + 1;
  *answer.state = GNI_POST_PENDING;
  if (endpoint->datagram->seen_pending == mail) {
    port::relax(port,
                endpoint->bound ? port::Awaited{"a datagram from", Pe{endpoint->remote_id}, endpoint->target}
                                : port::Awaited{"a datagram"},
                true);
    return GNI_RC_SUCCESS;
  }
  return guarded(call, [&] {
    // Two threads may both have found it by a probe.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (const gni_return_t result = find(call, endpoint, id); result != GNI_RC_SUCCESS) return result;
    const DatagramSeen seen = port.ask(protocol::TestDatagram{endpoint->datagram->ticket});
    endpoint->datagram->seen_pending = mail;
    if (seen.state == DatagramState::pending) return GNI_RC_SUCCESS;
    if (seen.state == DatagramState::completed) port::note(GNISIM_NOTE_ACQUIRE, datagrams_of(seen.peer));
    endpoint->datagram_taker = gettid();
    const gni_ep::Datagram reaped = *std::exchange(endpoint->datagram, std::nullopt);
    *answer.state = static_cast<gni_post_state_t>(seen.state);
    *answer.remote_addr = raw(seen.peer.nic);
    *answer.remote_id = seen.peer.id;
    // Without a buffer the program has said that it wants no answer.
    if (reaped.reply == nullptr) return GNI_RC_SUCCESS;
    if (seen.data.size() > reaped.reply_capacity)
      return reject(call, GNI_RC_SIZE_ERROR, "the peer sent %zu bytes, and the buffer has %u",
                    seen.data.size(), reaped.reply_capacity);
    seen.data.copy(static_cast<char*>(reaped.reply), seen.data.size());
    return GNI_RC_SUCCESS;
  });
}

gni_return_t wait(const char* call, gni_ep* endpoint, std::optional<uint64_t> id, uint32_t timeout,
                  Answer answer) {
  if (!is_live(endpoint)) return reject_handle(call, "ep_hndl", endpoint);
  if (timeout == 0) return reject(call, GNI_RC_INVALID_PARAM, "the timeout is 0; test instead of waiting");
  Port& port = *endpoint->nic->port;
  const auto deadline = port::deadline_after(timeout);
  for (;;) {
    const uint32_t mail = port.page().mail.load();
    const gni_return_t result = test(call, endpoint, id, answer);
    if (result != GNI_RC_SUCCESS || *answer.state != GNI_POST_PENDING) return result;
    if (!port::wait_for_mail(port, "a datagram", mail, deadline)) return GNI_RC_TIMEOUT;
  }
}

struct Found {
  protocol::Instance peer;
  uint64_t id;
};

[[gnu::noinline]] gni_return_t ask_for_finished(const char* call, const gni_nic& nic, Probe kind,
                                                Found& found) {
  return guarded(call, [&] {
    const DatagramSeen seen =
        nic.port->ask(protocol::ProbeDatagrams{nic.domain, kind != Probe::any, kind == Probe::waiting});
    found = {seen.peer, seen.id};
    return seen.state == DatagramState::pending ? GNI_RC_NO_MATCH : GNI_RC_SUCCESS;
  });
}

// A thread may be cancelled anywhere in a probe, so it has no destructors or try blocks, as port/wait.hpp
// explains.
gni_return_t probe(const char* call, gni_nic* nic, Probe kind, Found& found) {
  if (!is_live(nic)) return reject_handle(call, "nic_hndl", nic);
  const uint64_t mail = uint64_t{nic->port->page().mail.load()} + 1;
  auto& last_empty = nic->last_empty_probe[raw(kind)];
  if (last_empty.load() == mail) {
    port::relax(*nic->port, {"a datagram"});
    return GNI_RC_NO_MATCH;
  }
  gni_return_t result = GNI_RC_SUCCESS;
  port::without_cancel([&] { result = ask_for_finished(call, *nic, kind, found); });
  if (result == GNI_RC_NO_MATCH) last_empty = mail;
  return result;
}

gni_return_t cancel(const char* call, gni_ep* endpoint, std::optional<uint64_t> id) {
  if (const gni_return_t result = find(call, endpoint, id); result != GNI_RC_SUCCESS) return result;
  return guarded(call, [&] {
    endpoint->nic->port->ask(protocol::CancelDatagram{endpoint->datagram->ticket, false});
  });
}

}  // namespace

gni_return_t GNI_EpPostData(gni_ep_handle_t ep_hndl, void* in_data, uint16_t data_len, void* out_buf,
                            uint16_t buf_size) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, data_len));
  return post(__func__, ep_hndl, in_data, data_len, out_buf, buf_size, std::nullopt);
}

gni_return_t GNI_EpPostDataWId(gni_ep_handle_t ep_hndl, void* in_data, uint16_t data_len, void* out_buf,
                               uint16_t buf_size, uint64_t datagram_id) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, data_len));
  return post(__func__, ep_hndl, in_data, data_len, out_buf, buf_size, datagram_id);
}

gni_return_t GNI_EpPostDataTest(gni_ep_handle_t ep_hndl, gni_post_state_t* post_state, uint32_t* remote_addr,
                                uint32_t* remote_id) {
  GNISIM_MAY_REFUSE();
  return test(__func__, ep_hndl, std::nullopt, {post_state, remote_addr, remote_id});
}

gni_return_t GNI_EpPostDataTestById(gni_ep_handle_t ep_hndl, uint64_t datagram_id,
                                    gni_post_state_t* post_state, uint32_t* remote_addr,
                                    uint32_t* remote_id) {
  GNISIM_MAY_REFUSE();
  return test(__func__, ep_hndl, datagram_id, {post_state, remote_addr, remote_id});
}

gni_return_t GNI_EpPostDataWait(gni_ep_handle_t ep_hndl, uint32_t timeout, gni_post_state_t* post_state,
                                uint32_t* remote_addr, uint32_t* remote_id) {
  GNISIM_MAY_REFUSE();
  return wait(__func__, ep_hndl, std::nullopt, timeout, {post_state, remote_addr, remote_id});
}

gni_return_t GNI_EpPostDataWaitById(gni_ep_handle_t ep_hndl, uint64_t datagram_id, uint32_t timeout,
                                    gni_post_state_t* post_state, uint32_t* remote_addr,
                                    uint32_t* remote_id) {
  GNISIM_MAY_REFUSE();
  return wait(__func__, ep_hndl, datagram_id, timeout, {post_state, remote_addr, remote_id});
}

gni_return_t GNI_PostDataProbe(gni_nic_handle_t nic_hndl, uint32_t* remote_addr, uint32_t* remote_id) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(remote_addr);
  GNISIM_REQUIRE(remote_id);
  Found found{};
  const gni_return_t result = probe(__func__, nic_hndl, Probe::any, found);
  if (result == GNI_RC_SUCCESS) {
    *remote_addr = raw(found.peer.nic);
    *remote_id = found.peer.id;
  }
  return result;
}

gni_return_t GNI_PostDataProbeById(gni_nic_handle_t nic_hndl, uint64_t* datagram_id) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(datagram_id);
  Found found{};
  const gni_return_t result = probe(__func__, nic_hndl, Probe::by_id, found);
  if (result == GNI_RC_SUCCESS) *datagram_id = found.id;
  return result;
}

gni_return_t GNI_PostdataProbeWaitById(gni_nic_handle_t nic_hndl, uint32_t timeout, uint64_t* datagram_id) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(datagram_id);
  Port& port = *nic_hndl->port;
  const auto deadline = port::deadline_after(timeout);
  for (Found found{};;) {
    const uint32_t mail = port.page().mail.load();
    const gni_return_t result = probe(__func__, nic_hndl, Probe::waiting, found);
    if (result == GNI_RC_SUCCESS) *datagram_id = found.id;
    if (result != GNI_RC_NO_MATCH) return result;
    if (!port::wait_for_mail(port, "a datagram", mail, deadline)) return GNI_RC_TIMEOUT;
  }
}

gni_return_t GNI_EpPostDataCancel(gni_ep_handle_t ep_hndl) {
  GNISIM_MAY_REFUSE();
  return cancel(__func__, ep_hndl, std::nullopt);
}

gni_return_t GNI_EpPostDataCancelById(gni_ep_handle_t ep_hndl, uint64_t datagram_id) {
  GNISIM_MAY_REFUSE();
  return cancel(__func__, ep_hndl, datagram_id);
}

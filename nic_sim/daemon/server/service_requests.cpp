// Datagrams, the collective engine, message queues and error events.
#include <optional>

#include "nic_sim/daemon/server/call.hpp"
#include "nic_sim/daemon/traffic/error_events.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct ServiceHandler : Call {
  Datagrams& datagrams() const { return job().services().datagrams; }
  Datagrams::Owner owner() const { return {&job().traffic, process().nic().address(), process().token}; }
  Collectives& collectives() const { return job().services().collectives; }
  Inboxes& inboxes() const { return job().services().inboxes; }

  Count on(PostDatagram request) const {
    return {
        datagrams().admit(job().traffic, datagrams().prepare(job().traffic, process(), std::move(request)))};
  }
  DatagramSeen on(const TestDatagram& request) const { return datagrams().test(owner(), request.ticket); }
  void on(const CancelDatagram& request) const { datagrams().cancel(owner(), request); }
  DatagramSeen on(const ProbeDatagrams& request) const {
    return datagrams().probe({station_of(process(), request.domain), request});
  }

  Count on(const CreateCeChannel& request) const { return {collectives().create(process(), request.domain)}; }
  void on(const ConfigureCeChannel& request) const { collectives().configure(process(), request); }
  void on(const DestroyCeChannel& request) const { collectives().destroy(process(), request.channel); }

  void on(const OpenInbox& request) const { inboxes().open(process(), request); }
  void on(const CloseInbox& request) const { inboxes().close(process(), request.domain, request.kind); }
  Instances on(const StepConnection& request) const { return inboxes().step_connection(process(), request); }
  Count on(const ReserveLetter& request) const {
    return {inboxes().admit(inboxes().address(process(), request))};
  }
  bool on(SendLetter request) const { return job().outbox.send(process(), std::move(request)); }
  std::optional<Letter> on(const FetchLetter& request) const { return inboxes().fetch(process(), request); }

  void on(const Subscribe& request) const { subscribe(process(), request); }
  std::optional<ErrorEvent> on(const FetchError& request) const { return fetch_error(process(), request.id); }
};

}  // namespace

GNISIM_SERVE_FAMILY(ServiceRequests, ServiceHandler)

}  // namespace gnisim::daemon

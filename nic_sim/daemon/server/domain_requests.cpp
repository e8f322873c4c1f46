// Communication domains, completion queues and resources.
#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct DomainHandler : Call {
  DomainOpened on(const OpenDomain& request) const { return process().open_domain(request); }
  void on(const CloseDomain& request) const {
    job().services().close_domain(process(), request.domain, process().site(request.site));
    job().traffic.events.publish(event::DomainClosed{process(), request});
  }
  void on(const SuspendDomain& request) const {
    request.suspend ? process().suspend_domain(request.domain) : process().resume_domain(request.domain);
  }
  QueueCreated on(const CreateQueue& request) const { return process().create_queue(request); }
  void on(const DestroyQueue& request) const { process().queues.erase(request.queue); }
  void on(const AttachCompletionChannel& request) const {
    process().queue(request.queue).queue->attach_completion_channel(take_file());
  }
  void on(const FireCompletionChannel& request) const {
    if (const CompletionQueue* queue = process().protection_domain().queues().find(request.queue))
      queue->fire_completion_channel();
  }
  ResourceUse on(const AskResources& /*request*/) const {
    const NicResources& held = process().nic().resources();
    return {held.limits(), held.used()};
  }
  Count on(const AskRetransmits& request) const { return {process().domain(request.domain).retransmits}; }
};

}  // namespace

GNISIM_SERVE_FAMILY(DomainRequests, DomainHandler)

}  // namespace gnisim::daemon

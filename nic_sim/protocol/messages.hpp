// The requests on the control socket. Each gets its Reply, or a Refusal, at once: nobody waits in the daemon.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <tuple>
#include <variant>

#include "nic_sim/protocol/command_messages.hpp"
#include "nic_sim/protocol/job_messages.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::protocol {

// Each family is listed beside its messages, and has a file of handlers in nic_sim/daemon/server.
using RequestFamilies = std::tuple<LaunchRequests, StatusRequests, RuleRequests, MemberRequests,
                                   ReportRequests, DomainRequests, MemoryRequests, ServiceRequests>;
// A request's number on the wire is its place here.
using Request = boost::mp11::mp_apply<boost::mp11::mp_append, RequestFamilies>;

template <class Message, class All = Request>
constexpr uint16_t number_of() {
  static_assert(boost::mp11::mp_contains<All, Message>::value, "add the message to its family");
  return boost::mp11::mp_find<All, Message>::value;
}

}  // namespace gnisim::protocol

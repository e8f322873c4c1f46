// One request on its way to its handler. Each family of requests has a file of its own, in which a struct
// derived from Call has one `on` for each message. A refusal is thrown.
#pragma once

#include <string_view>

#include "nic_sim/daemon/server/world.hpp"

namespace gnisim::daemon {

struct Call {
  Process& process() const { return caller.attached(); }
  Job& job() const { return caller.own_job(); }
  UniqueFd take_file() const { return received.empty() ? UniqueFd() : std::move(received.front()); }
  void send_copy(int file) const;

  World& world;
  Caller& caller;
  // The files that came with the request, and those that go along with a successful response.
  protocol::Fds& received;
  protocol::Fds& sent;
  const Respond& respond;
};

// `number` is the message's place in the family. Each handler file defines this for its own family.
template <class Family>
void serve_family(const Call& call, size_t number, std::string_view body);

// NOLINTBEGIN(bugprone-macro-parentheses): both are types
#define GNISIM_SERVE_FAMILY(Family, Handler)                                                     \
  template <>                                                                                    \
  void serve_family<protocol::Family>(const Call& call, size_t number, std::string_view body) {  \
    dispatch(Handler{call}, std::type_identity<protocol::Family>(), number, body, call.respond); \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace gnisim::daemon

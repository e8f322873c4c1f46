// Calls the handler's `on` for the message that a number and a body stand for, and responds with what it
// returns.
#pragma once

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/refuse.hpp"

namespace gnisim::daemon {

// What an `on` returns that has seen to the response itself. One that returns nothing answers Done.
struct PassedOn {};

template <class Message, class Handler>
void handle(Handler& handler, std::string_view body, const Respond& respond) {
  const auto call = [&] { return handler.on(protocol::decode_whole<Message>(body)); };
  if constexpr (std::is_same_v<decltype(call()), PassedOn>) {
    call();
  } else if constexpr (std::is_void_v<decltype(call())>) {
    call();
    respond({});
  } else {
    respond({Code::success, protocol::encoded<typename Message::Reply>(call())});
  }
}

template <class Handler, class... Messages>
void dispatch(Handler& handler, std::type_identity<std::variant<Messages...>> /*all*/, uint16_t number,
              std::string_view body, const Respond& respond) {
  static constexpr std::array handlers = {handle<Messages, Handler>...};
  if (number >= handlers.size())
    throw protocol::Malformed(fmt::format("there is no request number {}", number));
  handlers[number](handler, body, respond);
}

}  // namespace gnisim::daemon

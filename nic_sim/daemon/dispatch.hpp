// Takes a request, as a number and a body, to the function that answers it.
#pragma once

#include <fmt/format.h>

#include <array>
#include <functional>
#include <string_view>
#include <variant>

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/protocol/codec.hpp"

namespace gnisim::daemon {

struct Reply {
  bool is_success() const { return code == Code::success; }

  Code code = Code::success;
  // For a refusal, its text.
  std::string_view body;
};
// It is called once, perhaps before the request's handler returns.
using Respond = std::function<void(Reply)>;

template <class Result>
void respond_with(const Respond& respond, const Result& result) {
  respond({Code::success, protocol::encoded(result)});
}

// Responds with the refusal that the current exception stands for. It throws protocol::Malformed on, since
// that ends the connection.
void respond_to_exception(const Respond& respond);

// What a handler returns if it sees to the response itself. One that returns nothing answers Done.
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
    respond_with<typename Message::Reply>(respond, call());
  }
}

// Calls the handler's `on` for the message at that place in the family.
template <class Handler, class... Messages>
void dispatch(Handler handler, std::type_identity<std::variant<Messages...>> /*family*/, size_t number,
              std::string_view body, const Respond& respond) {
  static constexpr std::array handlers = {handle<Messages, Handler>...};
  if (number >= handlers.size())
    throw protocol::Malformed(fmt::format("there is no request number {}", number));
  handlers[number](handler, body, respond);
}

}  // namespace gnisim::daemon

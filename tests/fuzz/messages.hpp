// Reads the daemon's messages from a fuzz target's input.
#pragma once

#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/host_messages.hpp"

namespace fuzz {

// Takes out of a message whatever would reach outside this process.
template <class Message>
void confine(Message& message) {
  using namespace gnisim::protocol;
  if constexpr (std::is_same_v<Message, OpenLaunch>) confine(message.options);
  if constexpr (std::is_same_v<Message, OpenHost>) confine(message.launch);
  if constexpr (std::is_same_v<Message, JobOptions>) {
    message.trace = message.findings = "";
    message.log_level.reset();
  }
  if constexpr (std::is_same_v<Message, NoteSite>) {
    for (gnisim::CodePlace& place : message.returns) place.module.clear();
  }
  if constexpr (std::is_same_v<Message, Everywhere>) confine(message.request);
  if constexpr (std::is_same_v<Message, Relayed>) {
    message.number %= std::variant_size_v<Request>;
    for (const uint16_t number : {number_of<OpenLaunch>(), number_of<NoteSite>(), number_of<OpenHost>()}) {
      if (message.number == number) message.number = number_of<ListRules>();
    }
  }
}

template <class Message>
std::string take_message(std::string_view& input) {
  Message message{};
  gnisim::protocol::decode(input, message);
  confine(message);
  return gnisim::protocol::encoded(message);
}

// By the message's number. Each gives the message at the front of the input, or throws protocol::Malformed.
template <class... Messages>
constexpr auto takers_of(std::type_identity<std::variant<Messages...>> /*all*/) {
  return std::array{take_message<Messages>...};
}

}  // namespace fuzz

// What a request is to the program on whose behalf a library makes it.
#pragma once

#include <cstdint>

namespace gnisim::protocol {

enum class Role : uint8_t {
  step,
  // A program may repeat it without end, so it is no progress.
  poll,
  // It sends something over the network, so a rule may pause the process for it.
  post,
};

// A request that is no step names its own.
template <class Message>
inline constexpr Role role_of = Role::step;
template <class Message>
requires requires { Message::role; }
inline constexpr Role role_of<Message> = Message::role;

}  // namespace gnisim::protocol

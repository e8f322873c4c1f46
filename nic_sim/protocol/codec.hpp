// Turns a message into bytes and back, field by field. Byte order is native, and little on all that gnisim
// runs on.
#pragma once

#include <array>
#include <boost/pfr/core.hpp>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gnisim::protocol {

struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class T>
concept Sequence = requires(T sequence) {
  sequence.resize(0);
};
template <class T>
concept Optional = requires(T optional) {
  optional.has_value();
};
template <class T>
concept FixedArray = requires(T array) {
  array.fill({});
};
template <class T>
concept Bounded = requires(T value) {
  last_of(value);
};

}  // namespace detail

template <class Value>
void encode(std::string& out, const Value& value) {
  if constexpr (std::is_scalar_v<Value>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (detail::Sequence<Value>) {
    encode(out, uint64_t{value.size()});
    if constexpr (std::is_same_v<Value, std::string>) {
      out += value;
    } else {
      for (const auto& element : value) encode(out, element);
    }
  } else if constexpr (detail::FixedArray<Value>) {
    for (const auto& element : value) encode(out, element);
  } else if constexpr (detail::Optional<Value>) {
    encode(out, value.has_value());
    if (value) encode(out, *value);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { encode(out, field); });
  }
}

inline std::string_view take(std::string_view& in, uint64_t bytes) {
  if (bytes > in.size()) throw Malformed("a message is cut short");
  const std::string_view taken = in.substr(0, bytes);
  in.remove_prefix(bytes);
  return taken;
}

// Consumes the front of `in`. Throws Malformed.
template <class Value>
void decode(std::string_view& in, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = take(in, 1)[0] != 0;
  } else if constexpr (std::is_scalar_v<Value>) {
    std::memcpy(&value, take(in, sizeof value).data(), sizeof value);
    if constexpr (detail::Bounded<Value>) {
      if (value > last_of(value)) throw Malformed("a field of a message is out of its range");
    } else {
      // The enumerations of one byte name their values; wider ones are ids.
      static_assert(!std::is_enum_v<Value> || sizeof value > 1, "define last_of() beside the enumeration");
    }
  } else if constexpr (detail::Sequence<Value>) {
    uint64_t count = 0;
    decode(in, count);
    if constexpr (std::is_same_v<Value, std::string>) {
      value = take(in, count);
    } else {
      // Grows with what is really there, not with what the count claims.
      for (value.clear(); count != 0; --count) decode(in, value.emplace_back());
    }
  } else if constexpr (detail::FixedArray<Value>) {
    for (auto& element : value) decode(in, element);
  } else if constexpr (detail::Optional<Value>) {
    bool present = false;
    decode(in, present);
    Value decoded;
    if (present) decode(in, decoded.emplace());
    value = std::move(decoded);
  } else {
    boost::pfr::for_each_field(value, [&](auto& field) { decode(in, field); });
  }
}

template <class Message>
std::string encoded(const Message& message) {
  std::string out;
  encode(out, message);
  return out;
}

template <class Message>
Message decode_whole(std::string_view in) {
  Message message{};
  decode(in, message);
  if (!in.empty()) throw Malformed("a message is longer than its fields");
  return message;
}

}  // namespace gnisim::protocol

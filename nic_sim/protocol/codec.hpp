// Turns a message into bytes and back, field by field. Byte order is native, and little on all that gnisim
// runs on. Boost.PFR would list the fields, but Debian 12's Boost predates it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace gnisim::protocol {

struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

struct AnyField {
  // Optionals convert from this by themselves.
  template <class Field>
  // NOLINTNEXTLINE(google-explicit-constructor): converting unasked is its purpose
  requires(!requires(Field field) { field.has_value(); }) operator Field() const;
};

template <class Message, class... Fields>
constexpr size_t count_fields() {
  if constexpr (requires { Message{Fields{}..., AnyField{}}; }) {
    return count_fields<Message, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <class Message>
auto fields_of(Message& message) {
  constexpr size_t count = count_fields<std::remove_const_t<Message>>();
#define GNISIM_TIE(n, ...)         \
  if constexpr (count == (n)) {    \
    auto& [__VA_ARGS__] = message; \
    return std::tie(__VA_ARGS__);  \
  }
  GNISIM_TIE(1, a)
  GNISIM_TIE(2, a, b)
  GNISIM_TIE(3, a, b, c)
  GNISIM_TIE(4, a, b, c, d)
  GNISIM_TIE(5, a, b, c, d, e)
  GNISIM_TIE(6, a, b, c, d, e, f)
  GNISIM_TIE(7, a, b, c, d, e, f, g)
  GNISIM_TIE(8, a, b, c, d, e, f, g, h)
  GNISIM_TIE(9, a, b, c, d, e, f, g, h, i)
  GNISIM_TIE(10, a, b, c, d, e, f, g, h, i, j)
  GNISIM_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  GNISIM_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  GNISIM_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  GNISIM_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  GNISIM_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  GNISIM_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  GNISIM_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  GNISIM_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  GNISIM_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  GNISIM_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  GNISIM_TIE(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  GNISIM_TIE(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
#undef GNISIM_TIE
  if constexpr (count == 0) return std::tie();
}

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
    std::apply([&](const auto&... field) { (encode(out, field), ...); }, detail::fields_of(value));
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
    std::apply([&](auto&... field) { (decode(in, field), ...); }, detail::fields_of(value));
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

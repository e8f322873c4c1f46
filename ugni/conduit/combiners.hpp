// The arithmetic of reductions and accumulates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

namespace gnisim::conduit {

// Combines `count` elements of `from` into `into`. They need not be aligned.
using Combiner = void (*)(void* into, const void* from, size_t count);

template <class Element, class Operator>
void combine(void* into, const void* from, size_t count) {
  for (size_t offset = 0; offset < count * sizeof(Element); offset += sizeof(Element)) {
    Element left;
    Element right;
    std::memcpy(&left, static_cast<std::byte*>(into) + offset, sizeof left);
    std::memcpy(&right, static_cast<const std::byte*>(from) + offset, sizeof right);
    const auto result = static_cast<Element>(Operator()(left, right));
    std::memcpy(static_cast<std::byte*>(into) + offset, &result, sizeof result);
  }
}

struct Max {
  auto operator()(auto first, auto second) const { return second > first ? second : first; }
};

struct Min {
  auto operator()(auto first, auto second) const { return second < first ? second : first; }
};

// Sums and products of integers wrap round.
template <class Operator>
struct Wrapping {
  template <class T>
  T operator()(T first, T second) const {
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    return static_cast<T>(Operator()(static_cast<Wide>(first), static_cast<Wide>(second)));
  }
};
using Sum = Wrapping<std::plus<>>;
using Product = Wrapping<std::multiplies<>>;

struct LogicalXor {
  bool operator()(auto first, auto second) const { return (first != 0) != (second != 0); }
};

// For pairs of a value and a location. A tie goes to the lower location.
template <class IsBetter>
struct Locating {
  auto operator()(auto first, auto second) const {
    const auto& [value, location] = first;
    const auto& [other_value, other_location] = second;
    return IsBetter()(other_value, value) || (other_value == value && other_location < location) ? second
                                                                                                 : first;
  }
};

enum class Operator : uint8_t {
  sum,
  product,
  min,
  max,
  logical_and,
  logical_or,
  logical_xor,
  bit_and,
  bit_or,
  bit_xor,
  min_location,
  max_location
};

// Null if the type, which is a number or a pair, does not take the operator.
template <class T>
Combiner combiner_for(Operator op) {
  using enum Operator;
  if constexpr (std::is_aggregate_v<T>) {
    if (op == min_location) return combine<T, Locating<std::less<>>>;
    if (op == max_location) return combine<T, Locating<std::greater<>>>;
  } else {
    if (op == sum) return combine<T, Sum>;
    if (op == product) return combine<T, Product>;
  }
  if constexpr (std::is_arithmetic_v<T>) {
    if (op == min) return combine<T, Min>;
    if (op == max) return combine<T, Max>;
  }
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<T>;
    if (op == logical_and) return combine<Bits, std::logical_and<>>;
    if (op == logical_or) return combine<Bits, std::logical_or<>>;
    if (op == logical_xor) return combine<Bits, LogicalXor>;
    if (op == bit_and) return combine<Bits, std::bit_and<>>;
    if (op == bit_or) return combine<Bits, std::bit_or<>>;
    if (op == bit_xor) return combine<Bits, std::bit_xor<>>;
  }
  return nullptr;
}

// A row of an interface's table of types.
struct ElementType {
  size_t bytes;
  Combiner (*combiner_for)(Operator);
};

template <class T>
inline constexpr ElementType element_type{sizeof(T), combiner_for<T>};

}  // namespace gnisim::conduit

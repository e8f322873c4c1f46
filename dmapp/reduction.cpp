#include "reduction.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <functional>

namespace gnisim::dmapp {
namespace {

template <class Element, class Op>
void combine(std::byte* into, const std::byte* from, size_t count) {
  for (size_t offset = 0; offset < count * sizeof(Element); offset += sizeof(Element)) {
    Element left;
    Element right;
    std::memcpy(&left, into + offset, sizeof left);
    std::memcpy(&right, from + offset, sizeof right);
    const auto result = static_cast<Element>(Op()(left, right));
    std::memcpy(into + offset, &result, sizeof result);
  }
}

struct Min {
  auto operator()(auto left, auto right) const { return std::min(left, right); }
};

struct Max {
  auto operator()(auto left, auto right) const { return std::max(left, right); }
};

struct LogicalXor {
  bool operator()(auto left, auto right) const { return (left != 0) != (right != 0); }
};

// A tie goes to the lower location.
template <class Better>
struct Locate {
  auto operator()(auto left, auto right) const {
    return Better()(right.value, left.value) || (right.value == left.value && right.loc < left.loc) ? right
                                                                                                    : left;
  }
};

template <class Number>
Combiner for_complex(uint32_t op) {
  if (op == DMAPP_C_SUM) return combine<Number, std::plus<>>;
  return op == DMAPP_C_PROD ? combine<Number, std::multiplies<>> : nullptr;
}

template <class Number>
Combiner for_real(uint32_t op) {
  if (op == DMAPP_C_MIN) return combine<Number, Min>;
  return op == DMAPP_C_MAX ? combine<Number, Max> : for_complex<Number>(op);
}

template <class Integer>
Combiner for_integer(uint32_t op) {
  // The arithmetic is unsigned, so that sums and products wrap.
  using Bits = std::make_unsigned_t<Integer>;
  switch (op) {
    case DMAPP_C_MIN: return combine<Integer, Min>;
    case DMAPP_C_MAX: return combine<Integer, Max>;
    case DMAPP_C_LAND: return combine<Bits, std::logical_and<>>;
    case DMAPP_C_LOR: return combine<Bits, std::logical_or<>>;
    case DMAPP_C_LXOR: return combine<Bits, LogicalXor>;
    case DMAPP_C_BAND: return combine<Bits, std::bit_and<>>;
    case DMAPP_C_BOR: return combine<Bits, std::bit_or<>>;
    case DMAPP_C_BXOR: return combine<Bits, std::bit_xor<>>;
    default: return for_complex<Bits>(op);
  }
}

template <class Pair>
Combiner for_pair(uint32_t op) {
  if (op == DMAPP_C_MINLOC) return combine<Pair, Locate<std::less<>>>;
  return op == DMAPP_C_MAXLOC ? combine<Pair, Locate<std::greater<>>> : nullptr;
}

struct Type {
  size_t bytes;
  Combiner (*combiner_for)(uint32_t op);
};

// This table has a row for each dmapp_c_type_t, from DMAPP_C_INT32 on.
constexpr std::array<Type, DMAPP_C_TYPE_LAST - DMAPP_C_INT32> types = {{
    {4, for_integer<int32_t>},
    {4, for_integer<uint32_t>},
    {8, for_integer<int64_t>},
    {8, for_integer<uint64_t>},
    {4, for_real<float>},
    {8, for_real<double>},
    {8, for_complex<std::complex<float>>},
    {16, for_complex<std::complex<double>>},
    {16, for_pair<dmapp_c_float_uint64_t>},
    {16, for_pair<dmapp_c_double_uint64_t>},
    {16, for_pair<dmapp_c_int_uint64_t>},
    {16, for_pair<dmapp_c_int64_uint64_t>},
}};

}  // namespace

size_t element_bytes(uint32_t type) {
  return type - DMAPP_C_INT32 < types.size() ? types[type - DMAPP_C_INT32].bytes : 0;
}

Combiner find_combiner(uint32_t type, uint32_t op) {
  return element_bytes(type) != 0 ? types[type - DMAPP_C_INT32].combiner_for(op) : nullptr;
}

}  // namespace gnisim::dmapp

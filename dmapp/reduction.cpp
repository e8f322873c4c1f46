#include "reduction.hpp"

#include <algorithm>
#include <array>
#include <complex>

namespace gnisim::dmapp {
namespace {

using conduit::element_type;

// This table has a row for each dmapp_c_type_t, from DMAPP_C_INT32 on.
constexpr std::array<conduit::ElementType, DMAPP_C_TYPE_LAST - DMAPP_C_INT32> types = {
    element_type<int32_t>,
    element_type<uint32_t>,
    element_type<int64_t>,
    element_type<uint64_t>,
    element_type<float>,
    element_type<double>,
    element_type<std::complex<float>>,
    element_type<std::complex<double>>,
    element_type<dmapp_c_float_uint64_t>,
    element_type<dmapp_c_double_uint64_t>,
    element_type<dmapp_c_int_uint64_t>,
    element_type<dmapp_c_int64_uint64_t>};

// By conduit::Operator.
constexpr auto operators = std::to_array<uint32_t>(
    {DMAPP_C_SUM, DMAPP_C_PROD, DMAPP_C_MIN, DMAPP_C_MAX, DMAPP_C_LAND, DMAPP_C_LOR, DMAPP_C_LXOR,
     DMAPP_C_BAND, DMAPP_C_BOR, DMAPP_C_BXOR, DMAPP_C_MINLOC, DMAPP_C_MAXLOC});

}  // namespace

size_t element_bytes(uint32_t type) {
  return type - DMAPP_C_INT32 < types.size() ? types[type - DMAPP_C_INT32].bytes : 0;
}

conduit::Combiner find_combiner(uint32_t type, uint32_t op) {
  const auto known = static_cast<conduit::Operator>(std::ranges::find(operators, op) - operators.begin());
  return element_bytes(type) != 0 ? types[type - DMAPP_C_INT32].combiner_for(known) : nullptr;
}

}  // namespace gnisim::dmapp

#include "types.hpp"

#include <array>
#include <complex>

namespace gnisim::bgml {
namespace {

// By BGML_Dt.
#define GNISIM_BGML_TYPES(X)                                                                     \
  X(signed char), X(unsigned char), X(short), X(unsigned short), X(int), X(unsigned), X(long),   \
      X(unsigned long), X(float), X(double), X(long double), X(int), X(std::complex<float>),     \
      X(std::complex<double>), X(int32int32_t), X(int16int32_t), X(fp32int32_t), X(fp64int32_t), \
      X(fp32fp32_t), X(fp64fp64_t)

#define GNISIM_ROW(T) element_type<T>
constexpr std::array<ElementType, BGML_DT_COUNT> element_types = {GNISIM_BGML_TYPES(GNISIM_ROW)};

// By BGML_Op, from BGML_MAX on.
constexpr std::array<Operator, BGML_OP_COUNT - 1> operators = {
    Operator::max,         Operator::min,        Operator::sum,          Operator::product,
    Operator::logical_and, Operator::logical_or, Operator::logical_xor,  Operator::bit_and,
    Operator::bit_or,      Operator::bit_xor,    Operator::max_location, Operator::min_location};

const ElementType& row_of(const char* call, const BGML_Dt& type) {
  if (number_of(type) >= element_types.size())
    end_job(call, "the type %d is no BGML_Dt", static_cast<int>(number_of(type)));
  return element_types[number_of(type)];
}

}  // namespace

size_t element_bytes(const char* call, const BGML_Dt& type) { return row_of(call, type).bytes; }

Combiner find_combiner(const char* call, const BGML_Dt& type, const BGML_Op& op) {
  const ElementType& row = row_of(call, type);
  const uint32_t number = number_of(op);
  if (number == BGML_NOOP) return nullptr;
  if (number >= BGML_OP_COUNT) end_job(call, "the operation %d is no BGML_Op", static_cast<int>(number));
  const Combiner combiner = row.combiner_for(operators[number - 1]);
  if (combiner == nullptr)
    end_job(call, "the type %u does not take the operation %u", number_of(type), number);
  return combiner;
}

}  // namespace gnisim::bgml

#define GNISIM_SIZE(T) sizeof(T)
unsigned BGML_DatatypeSize[] = {GNISIM_BGML_TYPES(GNISIM_SIZE)};

#include "nic_sim/model/reduction.hpp"

#include <array>
#include <cfenv>

namespace gnisim {
namespace {

constexpr uint32_t wide_bit = 0x01;
constexpr uint32_t greatest_index_bit = 0x20;

Operator operator_of(uint32_t command) { return static_cast<Operator>(command & 0x1E); }

bool selects(Operator op) {
  return op == Operator::int_min || op == Operator::int_max || op == Operator::float_min ||
         op == Operator::float_max;
}

// Returns the exceptions that `compute` raised, as the chip numbers them.
template <class Compute>
uint32_t with_rounding(Rounding rounding, Compute compute) {
  constexpr std::array<int, 4> modes = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  constexpr std::array<int, 4> exceptions = {FE_INVALID, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
  std::fenv_t saved;
  std::feholdexcept(&saved);
  std::fesetround(modes.at(raw(rounding)));
  compute();
  uint32_t raised = 0;
  for (size_t bit = 0; bit < exceptions.size(); ++bit)
    raised |= std::fetestexcept(exceptions[bit]) != 0 ? 1U << bit : 0;
  std::fesetenv(&saved);
  return raised;
}

template <class Word>
void merge_values(Reduction& result, const Reduction& other, Rounding rounding) {
  const Operator op = operator_of(result.command);
  const auto apply = [op](uint64_t left, uint64_t right) {
    // Volatile keeps the arithmetic inside with_rounding.
    const volatile auto word = static_cast<Word>(left);
    const volatile Word combined = combine<Word>(op, word, static_cast<Word>(right), 0);
    return Word{combined};
  };
  if (selects(op)) {
    const Word mine = apply(result.first, other.first);
    const bool other_is_better = mine != static_cast<Word>(result.first);
    const bool tie = !other_is_better && apply(other.first, result.first) == static_cast<Word>(other.first);
    const bool prefers_greatest = (result.command & greatest_index_bit) != 0;
    if (other_is_better || (tie && (other.second > result.second) == prefers_greatest))
      result.second = other.second;
    result.first = mine;
    return;
  }
  result.command |= Reduction::Exceptions::of(with_rounding(rounding, [&] {
    result.first = apply(result.first, other.first);
    if (Reduction::TwoOperands::get(result.command) != 0) result.second = apply(result.second, other.second);
  }));
}

}  // namespace

bool is_reduction_command(uint32_t command) {
  const Operator op = operator_of(command);
  if (command > 0x3F) return false;
  if (selects(op)) return true;
  return (command & greatest_index_bit) == 0 &&
         (op == Operator::bit_and || op == Operator::bit_or || op == Operator::bit_xor ||
          op == Operator::int_add || op == Operator::float_add);
}

Reduction merge(const Reduction& left, const Reduction& right, Rounding rounding) {
  const auto without_exceptions = [](uint32_t command) { return Reduction::Exceptions::replace(command, 0); };
  Reduction result = left;
  if (left.failure != Cause::none) return result;
  if (right.failure != Cause::none) {
    result.failure = right.failure;
  } else if (without_exceptions(left.command) != without_exceptions(right.command)) {
    result.failure = Cause::ce_inconsistent;
  } else if (left.id != right.id) {
    result.failure = Cause::ce_id_mismatch;
  } else {
    result.command |= right.command;
    (left.command & wide_bit) != 0 ? merge_values<uint64_t>(result, right, rounding)
                                   : merge_values<uint32_t>(result, right, rounding);
  }
  return result;
}

}  // namespace gnisim

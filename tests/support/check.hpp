// The checks of job tests. A check that fails ends the PE, and shows the values that it has compared.
//
// CHECK takes its expression apart as Catch2 does. In `Capture() <=> left == right` the operator <=> binds
// more tightly than a comparison and less tightly than arithmetic, so it captures the whole left operand.
// With && or || at the top of a check the values would be lost, so those do not compile: write one check for
// each condition, under an `if` where need be.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <type_traits>

namespace test {

[[noreturn]] void fail(const char* file, int line, const std::string& what);

template <class Value>
std::string show(const Value& value) {
  std::ostringstream text;
  if constexpr (std::is_pointer_v<Value> || std::is_array_v<Value>) {
    // A pointer to char need not point at a string.
    text << std::showbase << std::hex << reinterpret_cast<uintptr_t>(value);
  } else if constexpr (std::is_enum_v<Value>) {
    text << static_cast<int64_t>(value);
  } else if constexpr (requires { text << +value; }) {
    text << +value;
  } else if constexpr (requires { text << value; }) {
    text << value;
  } else if constexpr (requires { value.count(); }) {
    text << value.count();
  } else if constexpr (requires { value.begin() != value.end(); }) {
    constexpr size_t shown_max = 64;
    size_t shown = 0;
    for (auto item = value.begin(); item != value.end() && shown < shown_max; ++item, ++shown)
      text << show(*item) << ' ';
    return "{ " + text.str() + (shown == shown_max ? "... }" : "}");
  } else {
    text << "a value of " << sizeof value << " bytes";
  }
  return text.str();
}

struct OneCondition {
  template <class Other>
  void operator&&(const Other&) const = delete;
  template <class Other>
  void operator||(const Other&) const = delete;
};

struct Comparison : OneCondition {
  template <class Left, class Right>
  Comparison(bool result, const Left& left, const char* relation, const Right& right)
      : holds(result), values(result ? "" : show(left) + relation + show(right)) {}

  void verify(const char* text, const char* file, int line) const {
    if (!holds) fail(file, line, text + (", with " + values));
  }

  bool holds;
  std::string values;
};

// A literal such as 0 has become a variable of a signed type by the time that it is compared here.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
template <class Left>
struct Operand : OneCondition {
  explicit Operand(const Left& value) : left(value) {}

  Comparison operator==(const auto& right) const { return {left == right, left, " == ", right}; }
  Comparison operator!=(const auto& right) const { return {left != right, left, " != ", right}; }
  Comparison operator<(const auto& right) const { return {left < right, left, " < ", right}; }
  Comparison operator<=(const auto& right) const { return {left <= right, left, " <= ", right}; }
  Comparison operator>(const auto& right) const { return {left > right, left, " > ", right}; }
  Comparison operator>=(const auto& right) const { return {left >= right, left, " >= ", right}; }

  void verify(const char* text, const char* file, int line) const {
    if (!left) fail(file, line, text + (", with " + show(left)));
  }

  const Left& left;
};
#pragma GCC diagnostic pop

struct Capture {
  template <class Left>
  Operand<Left> operator<=>(const Left& left) const {
    return Operand<Left>(left);
  }
};

template <class Left, class Right>
void check_equal(const Left& left, const Right& right, const char* text, const char* file, int line) {
  if (const auto& expected = static_cast<Left>(right); left != expected)
    fail(file, line, text + (": " + show(left)) + " is not " + show(expected));
}

}  // namespace test

// NOLINTNEXTLINE(bugprone-macro-parentheses): parentheses would hide the operands
#define CHECK(...) (test::Capture() <=> __VA_ARGS__).verify(#__VA_ARGS__, __FILE__, __LINE__)
// Converts the right operand to the type of the left.
#define CHECK_EQ(left, right) test::check_equal(left, right, #left " == " #right, __FILE__, __LINE__)
// uGNI, DMAPP and PMI all have 0 for success.
#define OK(...) test::check_equal(static_cast<int>(__VA_ARGS__), 0, #__VA_ARGS__, __FILE__, __LINE__)

// Arithmetic on Values, with NumPy's meanings, result types and broadcasting: see docs/math.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/value.h"

namespace headrace::ops {

// Any elementwise op, by NumPy's name for it: Math("arctan2", y, x).
Value Math(std::string_view op, const Operand& x);
Value Math(std::string_view op, const Operand& a, const Operand& b);

Value Cast(const Operand& x, DType dtype);
Value Where(const Operand& condition, const Operand& a, const Operand& b);
Value Clip(const Operand& x, const Operand& low, const Operand& high);
Value Round(const Operand& x, int decimals = 0);
// By default the infinities become the largest finite numbers.
Value NanToNum(const Operand& x, double nan = 0, std::optional<double> positive_infinity = {},
               std::optional<double> negative_infinity = {});

inline Value Add(const Operand& a, const Operand& b) { return Math("add", a, b); }
inline Value Subtract(const Operand& a, const Operand& b) { return Math("subtract", a, b); }
inline Value Multiply(const Operand& a, const Operand& b) { return Math("multiply", a, b); }
inline Value Divide(const Operand& a, const Operand& b) { return Math("divide", a, b); }
inline Value FloorDivide(const Operand& a, const Operand& b) { return Math("floor_divide", a, b); }
inline Value Remainder(const Operand& a, const Operand& b) { return Math("remainder", a, b); }
inline Value Power(const Operand& a, const Operand& b) { return Math("power", a, b); }
inline Value Maximum(const Operand& a, const Operand& b) { return Math("maximum", a, b); }
inline Value Minimum(const Operand& a, const Operand& b) { return Math("minimum", a, b); }
inline Value Equal(const Operand& a, const Operand& b) { return Math("equal", a, b); }
inline Value MatMul(const Operand& a, const Operand& b) { return Math("matmul", a, b); }

inline Value Abs(const Operand& x) { return Math("absolute", x); }
inline Value Sign(const Operand& x) { return Math("sign", x); }
inline Value Square(const Operand& x) { return Math("square", x); }
inline Value Sqrt(const Operand& x) { return Math("sqrt", x); }
inline Value Floor(const Operand& x) { return Math("floor", x); }
inline Value Ceil(const Operand& x) { return Math("ceil", x); }
inline Value Trunc(const Operand& x) { return Math("trunc", x); }
inline Value Rint(const Operand& x) { return Math("rint", x); }
inline Value Exp(const Operand& x) { return Math("exp", x); }
inline Value Expm1(const Operand& x) { return Math("expm1", x); }
inline Value Log(const Operand& x) { return Math("log", x); }
inline Value Log1p(const Operand& x) { return Math("log1p", x); }
inline Value Log2(const Operand& x) { return Math("log2", x); }
inline Value Log10(const Operand& x) { return Math("log10", x); }
inline Value Sin(const Operand& x) { return Math("sin", x); }
inline Value Cos(const Operand& x) { return Math("cos", x); }
inline Value Tanh(const Operand& x) { return Math("tanh", x); }
inline Value IsNaN(const Operand& x) { return Math("isnan", x); }
inline Value IsInf(const Operand& x) { return Math("isinf", x); }
inline Value IsFinite(const Operand& x) { return Math("isfinite", x); }

// Which axes a reduction removes: Sum(x), Sum(x, {.axis = -1}), Sum(x, {.axes = {0, 1}}).
struct Over {
  std::optional<int64_t> axis;
  std::vector<int64_t> axes;  // with neither, all of them
  bool keepdims = false;
  int64_t ddof = 0;  // for Var and Std
};

// Any reduction, by NumPy's name for it.
Value Reduce(std::string_view op, const Operand& x, const Over& over);

inline Value Sum(const Operand& x, const Over& over = {}) { return Reduce("sum", x, over); }
inline Value Prod(const Operand& x, const Over& over = {}) { return Reduce("prod", x, over); }
inline Value Min(const Operand& x, const Over& over = {}) { return Reduce("min", x, over); }
inline Value Max(const Operand& x, const Over& over = {}) { return Reduce("max", x, over); }
inline Value Mean(const Operand& x, const Over& over = {}) { return Reduce("mean", x, over); }
inline Value Var(const Operand& x, const Over& over = {}) { return Reduce("var", x, over); }
inline Value Std(const Operand& x, const Over& over = {}) { return Reduce("std", x, over); }
inline Value Any(const Operand& x, const Over& over = {}) { return Reduce("any", x, over); }
inline Value All(const Operand& x, const Over& over = {}) { return Reduce("all", x, over); }
inline Value ArgMin(const Operand& x, const Over& over = {}) { return Reduce("argmin", x, over); }
inline Value ArgMax(const Operand& x, const Over& over = {}) { return Reduce("argmax", x, over); }
// With no axis, over the flattened items.
Value CumSum(const Operand& x, std::optional<int64_t> axis = {});

}  // namespace headrace::ops

namespace headrace {

// The operands of an operator. Each operator needs a Value on one side, and so is never a candidate
// in an expression without one. Being a conversion, each records the caller's line.
struct ValueOperand : Operand {
  template <typename T, std::enable_if_t<std::is_same_v<T, Value>, int> = 0>
  ValueOperand(const T& value, Location location = Location::Here())  // NOLINT(*-explicit-*)
      : Operand(value, location) {}
};
struct LiteralOperand : Operand {
  template <typename T, std::enable_if_t<!std::is_same_v<T, Value> &&
                                             std::is_constructible_v<Operand, const T&, Location>,
                                         int> = 0>
  LiteralOperand(const T& literal, Location location = Location::Here())  // NOLINT(*-explicit-*)
      : Operand(literal, location) {}
};

#define HR_BINARY_OPERATOR(symbol, op)                                           \
  inline Value operator symbol(const ValueOperand& a, const Operand& b) {        \
    return ops::Math(op, a, b);                                                  \
  }                                                                              \
  inline Value operator symbol(const LiteralOperand& a, const ValueOperand& b) { \
    return ops::Math(op, a, b);                                                  \
  }

HR_BINARY_OPERATOR(+, "add")
HR_BINARY_OPERATOR(-, "subtract")
HR_BINARY_OPERATOR(*, "multiply")
HR_BINARY_OPERATOR(/, "divide")     // integers give float64
HR_BINARY_OPERATOR(%, "remainder")  // has the divisor's sign
HR_BINARY_OPERATOR(&, "bitwise_and")
HR_BINARY_OPERATOR(|, "bitwise_or")
HR_BINARY_OPERATOR(^, "bitwise_xor")
HR_BINARY_OPERATOR(<<, "left_shift")
HR_BINARY_OPERATOR(>>, "right_shift")
HR_BINARY_OPERATOR(==, "equal")
HR_BINARY_OPERATOR(!=, "not_equal")
HR_BINARY_OPERATOR(<, "less")
HR_BINARY_OPERATOR(<=, "less_equal")
HR_BINARY_OPERATOR(>, "greater")
HR_BINARY_OPERATOR(>=, "greater_equal")
#undef HR_BINARY_OPERATOR

inline Value operator-(const ValueOperand& x) { return ops::Math("negative", x); }
inline Value operator~(const ValueOperand& x) { return ops::Math("invert", x); }
inline Value operator!(const ValueOperand& x) { return ops::Math("logical_not", x); }

}  // namespace headrace

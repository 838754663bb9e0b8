#include "ops/math.h"

namespace headrace::ops {

Value Math(std::string_view op, const Operand& x) { return Apply(op, {x.value}, {}, x.location); }

Value Math(std::string_view op, const Operand& a, const Operand& b) {
  return Apply(op, {a.value, b.value}, {}, a.location);
}

Value Cast(const Operand& x, DType dtype) {
  return Apply("cast", {x.value}, {{"dtype", dtype}}, x.location);
}

Value Where(const Operand& condition, const Operand& a, const Operand& b) {
  return Apply("where", {condition.value, a.value, b.value}, {}, condition.location);
}

Value Clip(const Operand& x, const Operand& low, const Operand& high) {
  return Apply("clip", {x.value, low.value, high.value}, {}, x.location);
}

Value Round(const Operand& x, int decimals) {
  return Apply("round", {x.value}, {{"decimals", decimals}}, x.location);
}

Value NanToNum(const Operand& x, double nan, std::optional<double> positive_infinity,
               std::optional<double> negative_infinity) {
  return Apply("nan_to_num", {x.value},
               {{"nan", nan}, {"posinf", positive_infinity}, {"neginf", negative_infinity}},
               x.location);
}

Value Reduce(std::string_view op, const Operand& x, const Over& over) {
  std::vector<int64_t> axes = over.axes;
  if (over.axis) axes.push_back(*over.axis);
  AttrList attrs;
  if (!axes.empty()) attrs.emplace_back("axis", axes);
  if (over.keepdims) attrs.emplace_back("keepdims", true);
  if (over.ddof != 0) attrs.emplace_back("ddof", over.ddof);
  return Apply(op, {x.value}, attrs, x.location);
}

Value CumSum(const Operand& x, std::optional<int64_t> axis) {
  return Apply("cumsum", {x.value}, {{"axis", axis}}, x.location);
}

}  // namespace headrace::ops

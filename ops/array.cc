#include "ops/array.h"

namespace headrace::ops {
namespace {

AttrValue UnlessEmpty(const Axes& axes) { return axes.empty() ? AttrValue() : AttrValue(axes); }

}  // namespace

Operands::Operands(std::initializer_list<Operand> operands, Location location)
    : location(location) {
  for (const Operand& operand : operands) values.push_back(operand.value);
}

std::vector<Value> Operands::After(const Operand& first) const {
  std::vector<Value> all = {first.value};
  all.insert(all.end(), values.begin(), values.end());
  return all;
}

IndexItem::IndexItem(const Range& range)
    : form(Cat(range.start ? "i:" : ":", range.stop ? "i" : "", range.step ? ":i" : "")) {
  for (const std::optional<Operand>& bound : {range.start, range.stop, range.step}) {
    if (bound) operands.push_back(bound->value);
  }
}

Value Index(const Operand& x, const std::vector<IndexItem>& items) {
  std::vector<Value> operands = {x.value};
  std::vector<std::string> forms;
  for (const IndexItem& item : items) {
    operands.insert(operands.end(), item.operands.begin(), item.operands.end());
    forms.push_back(item.form);
  }
  return Apply("index", operands, {{"items", forms}}, x.location);
}

Value Squeeze(const Operand& x, const Axes& axes) {
  return Apply("squeeze", {x.value}, {{"axis", UnlessEmpty(axes)}}, x.location);
}

Value Transpose(const Operand& x, const Axes& axes) {
  return Apply("transpose", {x.value}, {{"axes", UnlessEmpty(axes)}}, x.location);
}

Value Flip(const Operand& x, const Axes& axes) {
  return Apply("flip", {x.value}, {{"axis", UnlessEmpty(axes)}}, x.location);
}

Value Roll(const Operand& x, const Operand& shift, const Axes& axes) {
  return Apply("roll", {x.value, shift.value}, {{"axis", UnlessEmpty(axes)}}, x.location);
}

}  // namespace headrace::ops

// The named arguments of a step or an op.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "resources/tensor.h"

namespace headrace {

namespace proto {
class FunctionDef;
class NodeDef;
}  // namespace proto

// One argument, on its way into a NodeDef. An empty optional leaves it out.
struct AttrValue {
  using Function = std::shared_ptr<const proto::FunctionDef>;

  // NOLINTBEGIN(google-explicit-constructor): arguments are written as plain values
  AttrValue() = default;
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  AttrValue(T number) : value(std::vector<int64_t>{static_cast<int64_t>(number)}) {}
  AttrValue(double number) : value(std::vector<double>{number}) {}
  AttrValue(std::string text) : value(std::vector<std::string>{std::move(text)}) {}
  AttrValue(std::string_view text) : AttrValue(std::string(text)) {}
  AttrValue(const char* text) : AttrValue(std::string(text)) {}
  AttrValue(DType dtype) : AttrValue(ToString(dtype)) {}
  AttrValue(Tensor tensor) : value(std::vector<Tensor>{std::move(tensor)}) {}
  AttrValue(const Shape& shape) : value(std::vector<int64_t>(shape.begin(), shape.end())) {}
  AttrValue(std::vector<int64_t> numbers) : value(std::move(numbers)) {}
  AttrValue(std::vector<double> numbers) : value(std::move(numbers)) {}
  AttrValue(std::vector<std::string> texts) : value(std::move(texts)) {}
  AttrValue(std::vector<Tensor> tensors) : value(std::move(tensors)) {}
  AttrValue(Function function) : value(std::move(function)) {}
  template <typename T>
  AttrValue(const std::optional<T>& maybe) : AttrValue(maybe ? AttrValue(*maybe) : AttrValue()) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::monostate, std::vector<int64_t>, std::vector<double>, std::vector<std::string>,
               std::vector<Tensor>, Function>
      value;
};

using AttrList = std::vector<std::pair<std::string, AttrValue>>;

// Adds arguments to `node`, and keeps them sorted.
void AddAttrs(const AttrList& attrs, proto::NodeDef& node);

// Reads a node's arguments. One that is missing, with no fallback given, or of the wrong kind is a
// SpecError naming it. A bool is an int, an int serves as a float, and one value as a list.
class Attrs {
 public:
  explicit Attrs(const proto::NodeDef& node) : node_(node) {}

  bool Has(std::string_view name) const;
  StatusOr<int64_t> Int(std::string_view name, std::optional<int64_t> fallback = {}) const;
  StatusOr<double> Float(std::string_view name, std::optional<double> fallback = {}) const;
  StatusOr<std::string> String(std::string_view name,
                               std::optional<std::string_view> fallback = {}) const;
  StatusOr<DType> Type(std::string_view name, std::optional<DType> fallback = {}) const;
  StatusOr<std::vector<int64_t>> Ints(std::string_view name) const;
  StatusOr<std::vector<double>> Floats(std::string_view name) const;
  StatusOr<std::vector<std::string>> Strings(std::string_view name) const;
  StatusOr<std::vector<Tensor>> Tensors(std::string_view name) const;
  StatusOr<const proto::FunctionDef*> Function(std::string_view name) const;

  // `axis=1, sep=" "`, without functions.
  std::string Format() const;

 private:
  const proto::NodeDef& node_;
};

}  // namespace headrace

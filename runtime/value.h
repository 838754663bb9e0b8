// The symbolic values that a traced function computes with.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "resources/resource_mgr.h"
#include "runtime/attrs.h"
#include "runtime/nest.h"

namespace headrace {

class Graph;

// One leaf of a Value: a constant, or a value of the function being traced.
struct Symbol {
  TensorSpec spec;
  std::shared_ptr<const Tensor> constant;
  bool weak = false;  // see Call::Operand
  std::shared_ptr<const Graph> graph;
  int number = 0;
};

// A leaf, a tuple or dict of Values, or an error. A failed Value carries its first error through
// every later call, and a default-made or moved-from one counts as failed. Immutable.
class Value {
 public:
  Value() = default;
  Value(Status error);  // NOLINT(google-explicit-constructor): errors propagate by return
  explicit Value(Nest<Symbol> symbols);
  // A constant. Nobody may write to `tensor` afterwards.
  explicit Value(Tensor tensor, bool weak = false);

  static Value Tuple(const std::vector<Value>& parts);
  static Value Dict(const std::vector<std::pair<std::string, Value>>& parts,
                    Location location = Location::Here());

  bool ok() const { return status().ok(); }
  Status status() const;

  // These are empty for a failed Value. The last three describe a leaf.
  const Nest<Symbol>& symbols() const;
  Spec spec() const;
  DType dtype() const { return symbols()->spec.dtype; }
  const Shape& shape() const { return symbols()->spec.shape; }
  int rank() const { return shape().rank(); }

  // A copy of a constant leaf, such as the result of ops on constants.
  StatusOr<Tensor> Evaluate() const;

  // A key or a position, and the caller's line.
  struct Subscript {
    // NOLINTBEGIN(google-explicit-constructor)
    Subscript(const char* key, Location location = Location::Here())
        : key(key), location(location) {}
    Subscript(std::string key, Location location = Location::Here())
        : key(std::move(key)), location(location) {}
    template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    Subscript(T position, Location location = Location::Here())
        : position(position), location(location) {}
    // NOLINTEND(google-explicit-constructor)

    std::optional<std::string> key;
    int64_t position = 0;
    Location location;
  };
  // A part of a dict or a tuple, or a row of an array. Negative positions count from the end.
  Value operator[](const Subscript& subscript) const;

 private:
  std::shared_ptr<const StatusOr<Nest<Symbol>>> state_;
};

// A parameter of an op: a Value, or a literal that becomes a constant. It records the caller's
// line, which an overloaded operator cannot. Numbers other than bool are weak, like Python's.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Value value, Location location = Location::Here())
      : value(std::move(value)), location(location) {}
  Operand(const Tensor& tensor, Location location = Location::Here());
  Operand(std::string_view text, Location location = Location::Here());
  Operand(const std::string& text, Location location = Location::Here())
      : Operand(std::string_view(text), location) {}
  Operand(const char* text, Location location = Location::Here())
      : Operand(std::string_view(text), location) {}
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Operand(T number, Location location = Location::Here()) : location(location) {
    if constexpr (std::is_same_v<T, bool>) {
      value = Value(Tensor::Scalar(number));
    } else if constexpr (std::is_floating_point_v<T>) {
      value = Value(Tensor::Scalar<double>(number), true);
    } else if (number > 0 && static_cast<uint64_t>(number) > INT64_MAX) {
      value = Value(Tensor::Scalar<uint64_t>(number), true);
    } else {
      value = Value(Tensor::Scalar<int64_t>(number), true);
    }
  }
  // NOLINTEND(google-explicit-constructor)

  Value value;
  Location location;
};

// Calls a registered op on leaves. Several outputs come back as a tuple. If every operand is a
// constant the op runs now, inside a traced function or outside one, and gives a constant.
Value Apply(std::string_view op, const std::vector<Value>& operands, const AttrList& attrs,
            Location location, const std::vector<Held>& captures = {});

// Casts the constant `literal` to `dtype` if no more than float rounding is lost: 0.5 or 300 as a
// uint8 is a SpecError. For padding values and the like.
StatusOr<Tensor> CastExactly(const Value& literal, DType dtype, Location location);

}  // namespace headrace

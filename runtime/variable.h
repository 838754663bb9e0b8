// Constants written in C++, and tensors that change between passes.
#pragma once

#include <initializer_list>
#include <vector>

#include "runtime/runtime.h"
#include "runtime/value.h"

namespace headrace {

// A number, a string, or nested braces of them: {{1.0f, 2.0f}, {3.0f, 4.0f}}. The C++ type of the
// items is the DType. Mixed types and uneven lists are errors, kept for Constant to report.
class Literal {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Literal(T number) : tensor_(Tensor::Scalar(number)) {}
  Literal(const char* text) : tensor_(Tensor::String(text)) {}
  Literal(std::initializer_list<Literal> items);
  // NOLINTEND(google-explicit-constructor)

  const StatusOr<Tensor>& tensor() const { return tensor_; }

 private:
  StatusOr<Tensor> tensor_;
};

Value Constant(const Literal& items, Location location = Location::Here());
// From a flat list, which must fill `shape`.
Value Constant(const Literal& items, const Shape& shape, Location location = Location::Here());

// A captured tensor that can change. A pass sees the value it had when the pass began, until
// Iterator::Refresh. Copies share the tensor. A failed Variable carries its error. Thread-safe.
class Variable {
 public:
  Variable() = default;
  // `initial` is a constant, and fixes the type and shape. Under a name that is taken, this
  // attaches to that variable, which keeps its value and must have the same type and shape.
  explicit Variable(const Value& initial, const SharedName& shared = {},
                    Location location = Location::Here());
  static Variable Attach(const SharedName& shared, Location location = Location::Here());

  Status status() const;
  const Held& held() const { return held_; }

  // Symbolic inside a traced function; elsewhere a constant of the present value.
  Value Read(Location location = Location::Here()) const;

 private:
  Variable(StatusOr<Held> held, Location location);

  Status status_;
  Held held_;
};

// `value` is a constant of exactly the variable's type and shape: nothing is cast.
Status Assign(const Variable& variable, const Value& value, Location location = Location::Here());

}  // namespace headrace

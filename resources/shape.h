// Shapes, and the type and shape of one leaf.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "resources/dtype.h"

namespace headrace {

// In a spec, a dimension that differs from row to row.
inline constexpr int64_t kVaries = -1;
inline constexpr int kMaxRank = 32;

class Shape : public absl::InlinedVector<int64_t, 4> {
 public:
  using InlinedVector::InlinedVector;

  int rank() const { return static_cast<int>(size()); }
  bool fixed() const {
    for (const int64_t dim : *this) {
      if (dim == kVaries) return false;
    }
    return true;
  }
  // The product of a fixed shape's dimensions. It saturates, so that allocating it fails.
  int64_t items() const {
    int64_t product = 1;
    for (const int64_t dim : *this) {
      if (__builtin_mul_overflow(product, dim, &product)) product = INT64_MAX;
    }
    return product;
  }
  Shape WithLeading(int64_t dim) const;
  Shape WithoutLeading() const { return Shape(begin() + 1, end()); }
};

// As Python prints it: "(3, None)".
std::string ToString(const Shape& shape);

struct TensorSpec {
  bool operator==(const TensorSpec&) const = default;

  // Whether every value of `other` is a value of this spec.
  bool Admits(const TensorSpec& other) const;
  // Checks the rank and the dimensions, for specs that come from outside.
  Status Check() const;

  DType dtype = DType::kBool;
  Shape shape;
};

// The tightest spec that admits both, if their types and ranks agree.
std::optional<TensorSpec> Merge(const TensorSpec& a, const TensorSpec& b);

// "float32[3, None]"; a scalar is just its type.
std::string ToString(const TensorSpec& spec);

}  // namespace headrace

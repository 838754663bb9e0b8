#include "resources/shape.h"

#include <vector>

namespace headrace {
namespace {

std::string JoinDims(const Shape& shape) {
  std::vector<std::string> dims;
  for (const int64_t dim : shape) dims.push_back(dim == kVaries ? "None" : Cat(dim));
  return JoinText(dims);
}

}  // namespace

Shape Shape::WithLeading(int64_t dim) const {
  Shape longer = {dim};
  longer.insert(longer.end(), begin(), end());
  return longer;
}

std::string ToString(const Shape& shape) {
  return Cat('(', JoinDims(shape), shape.rank() == 1 ? ",)" : ")");
}

bool TensorSpec::Admits(const TensorSpec& other) const { return Merge(*this, other) == *this; }

Status TensorSpec::Check() const {
  if (shape.rank() > kMaxRank) {
    return SpecError("a value has at most ", kMaxRank, " dimensions, not ", shape.rank());
  }
  int64_t bytes = ItemSize(dtype);
  for (const int64_t dim : shape) {
    if (dim < kVaries) return SpecError("shape ", shape, " has a negative dimension");
    if (dim > 0 && __builtin_mul_overflow(bytes, dim, &bytes)) {
      return SpecError("shape ", shape, " is too large");
    }
  }
  return OkStatus();
}

std::optional<TensorSpec> Merge(const TensorSpec& a, const TensorSpec& b) {
  if (a.dtype != b.dtype || a.shape.rank() != b.shape.rank()) return std::nullopt;
  TensorSpec merged = a;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] != b.shape[axis]) merged.shape[axis] = kVaries;
  }
  return merged;
}

std::string ToString(const TensorSpec& spec) {
  return spec.shape.empty() ? Cat(spec.dtype) : Cat(spec.dtype, '[', JoinDims(spec.shape), ']');
}

}  // namespace headrace

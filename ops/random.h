// Random draws inside a traced function. A row's draws depend on the seeds, the epoch, the op's
// place in the plan and the row, and on nothing else. See docs/arrays.md.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/value.h"

namespace headrace::ops {

struct DrawOptions {
  AttrList attrs() const { return {{"shape", shape}, {"seed", seed}, {"dtype", dtype}}; }

  // The parameters must broadcast to it. If it is empty, the result has their common shape.
  Shape shape;
  std::optional<int64_t> seed;
  std::optional<DType> dtype;  // float32, or int64 for RandomInt
};

// In [low, high), even after rounding to the type.
inline Value RandomUniform(const Operand& low = 0, const Operand& high = 1,
                           const DrawOptions& options = {}, Location location = Location::Here()) {
  return Apply("random_uniform", {low.value, high.value}, options.attrs(), location);
}
inline Value RandomNormal(const Operand& mean = 0, const Operand& std = 1,
                          const DrawOptions& options = {}, Location location = Location::Here()) {
  return Apply("random_normal", {mean.value, std.value}, options.attrs(), location);
}
inline Value RandomBeta(const Operand& a, const Operand& b, const DrawOptions& options = {}) {
  return Apply("random_beta", {a.value, b.value}, options.attrs(), a.location);
}
// In [low, high), which must not be empty.
inline Value RandomInt(const Operand& low, const Operand& high, const DrawOptions& options = {}) {
  return Apply("random_int", {low.value, high.value}, options.attrs(), low.location);
}
// Of the numbers below the integer `x`, or of the leading axis of the array `x`.
inline Value RandomPermutation(const Operand& x, std::optional<int64_t> seed = {}) {
  return Apply("random_permutation", {x.value}, {{"seed", seed}}, x.location);
}

}  // namespace headrace::ops

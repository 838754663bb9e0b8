// x[indices] along the leading axis, the commonest use of an index array.
#pragma once

#include <cstdint>

#include "runtime/kernel.h"

namespace headrace::ops {

// What a negative index means.
enum class Negative { kWraps, kFails };

// Whether `index` is in an axis of `size`, and if so makes it non-negative.
inline bool ResolveIndex(int64_t& index, int64_t size, Negative negative) {
  const int64_t position = index < 0 && negative == Negative::kWraps ? index + size : index;
  if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(size)) return false;
  index = position;
  return true;
}

// The IndexError for an index that ResolveIndex refused.
Status BadIndex(int64_t index, int axis, int64_t size, Negative negative);

// Input 0 is fixed in every dimension but the first, and input 1 holds integers. A table that all
// rows share is read where it lies, in one pass over the block's indices.
Kernel TakeKernel(Negative negative);

}  // namespace headrace::ops

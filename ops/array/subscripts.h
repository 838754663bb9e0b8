// What stands between the brackets of x[...], resolved against the rank of x.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/op.h"

namespace headrace::ops {

struct Subscript {
  enum class Kind { kSlice, kNewAxis, kInteger, kArray, kMask };
  static constexpr int kOmitted = -1;

  bool whole() const {
    return kind == Kind::kSlice && start == kOmitted && stop == kOmitted && step == kOmitted;
  }

  Kind kind = Kind::kSlice;
  // The axes of x that it takes up.
  int axis = 0;
  int axes = 1;
  int out_axis = 0;  // of a slice or a new axis
  // Numbers of operands.
  int operand = kOmitted;
  int start = kOmitted;
  int stop = kOmitted;
  int step = kOmitted;
};

struct Subscripts {
  // `items` is the "items" attribute of the op `index`, and x is operand 0 of `call`.
  static StatusOr<Subscripts> Parse(const std::vector<std::string>& items, const Call& call);

  std::vector<Subscript> list;  // covers every axis of x
  int out_rank = 0;
  // Arrays and masks broadcast to one shape, which is these axes of the result. None if it has no
  // axes.
  int picked_axis = 0;
  int picked_rank = 0;
};

// The positions of a slice.
struct SliceRange {
  // As Python does it, for an axis of `size`. `step` is not zero.
  static SliceRange Of(int64_t size, int64_t start, int64_t stop, int64_t step) {
    const int64_t low = step < 0 ? -1 : 0;
    const auto clamp = [&](int64_t bound) {
      return std::clamp(bound < 0 ? bound + size : bound, low, size + low);
    };
    const int64_t first = clamp(start);
    const int64_t distance = clamp(stop) - first;
    if (step == 1) return {first, std::max<int64_t>(distance, 0), 1};
    if (step < 0 ? distance >= 0 : distance <= 0) return {0, 0, 1};
    const int64_t count = (step < 0 ? distance + 1 : distance - 1) / step + 1;
    return {first, count, count > 1 ? step : 1};
  }

  int64_t first;
  int64_t count;
  int64_t step;
};

}  // namespace headrace::ops

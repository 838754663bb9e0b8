// Runs a reduction over any axes of columns of any layout. Only its passes are compiled per type.
#pragma once

#include <cstdint>

#include "runtime/op.h"

namespace headrace::ops {

// Contiguous items seen as an array of shape (outer, count, inner).
struct Extent {
  // `count` covers the axes in [first, end).
  static Extent Of(const Shape& shape, int first, int end);

  int64_t outer;
  int64_t count;
  int64_t inner;
};

// Reduces the middle axis. The order of its arithmetic may depend on `count` and `inner` alone.
using Pass = void (*)(const char* in, Extent extent, char* out);

struct Reducer {
  DType result;
  Pass first;
  // For axes that are not neighbours, which take a pass each. It reads what `first` wrote.
  Pass later = nullptr;
  // Whether reducing no items is an error.
  bool needs_items = false;
  // Adjusts results in place, given the number of items in each less the "ddof" attribute.
  void (*finish)(char* results, int64_t size, double count) = nullptr;
};

// Reads the "axis" and "keepdims" attributes. The operand has the type that `reducer` reads.
StatusOr<Lowered> LowerReduction(const Call& call, const Reducer& reducer);

// A SpecError for strings.
Status CheckNumbers(DType dtype);

}  // namespace headrace::ops

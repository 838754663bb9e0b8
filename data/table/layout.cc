#include "data/table/layout.h"

namespace headrace {
namespace {

bool IsProduct(int64_t product, int64_t a, int64_t b) {
  int64_t expected = 0;
  return !__builtin_mul_overflow(a, b, &expected) && product == expected;
}

}  // namespace

bool HasArray(const TensorSpec& spec, ArrayKind kind) {
  switch (kind) {
    case kRowOffsets:
      return !spec.shape.fixed();
    case kRowShapes:
      return !spec.shape.fixed() && spec.shape.rank() > 1;
    case kStringOffsets:
      return IsString(spec.dtype);
    default:
      return true;
  }
}

int64_t ColumnArrays::Items(const TensorSpec& spec) const {
  const int64_t offsets = arrays[kStringOffsets].size() / kOffsetBytes;
  // Item sizes are powers of two, and a shift is far quicker than a division.
  return offsets > 0 ? offsets - 1
                     : arrays[kValues].size() >> __builtin_ctzll(ItemSize(spec.dtype));
}

bool ColumnArrays::Fit(const TensorSpec& spec, int64_t rows) const {
  for (const ArrayKind kind : {kRowOffsets, kRowShapes, kStringOffsets}) {
    const int64_t bytes = arrays[kind].size();
    if (HasArray(spec, kind) ? bytes % kOffsetBytes != 0 : bytes != 0) return false;
  }
  const bool holds_items = arrays[kStringOffsets].size() == 0;
  if (rows < 0 || (holds_items && arrays[kValues].size() % ItemSize(spec.dtype) != 0)) return false;
  if (spec.shape.fixed()) return IsProduct(Items(spec), rows, spec.shape.items());
  return arrays[kRowOffsets].size() / kOffsetBytes - 1 == rows &&
         (!HasArray(spec, kRowShapes) ||
          IsProduct(arrays[kRowShapes].size(), rows, spec.shape.rank() * kOffsetBytes));
}

}  // namespace headrace

// Follows the rows of an Arrow record batch down through structs, lists and dictionaries.
#pragma once

#include <cstdint>
#include <vector>

#include "data/sources/arrow_schema.h"

namespace headrace::arrow_import {

// Consecutive slots of an array, counted from the start of its buffers, or what stands in for some.
struct SlotRun {
  static constexpr int64_t kMissing = -1;
  static constexpr int64_t kDefaultList = -2;  // the items of one Leaf::missing_list

  int64_t first;
  int64_t count;
};

// The items of one leaf, in the order of the rows.
struct Slots {
  const ArrowArray* array = nullptr;
  std::vector<SlotRun> runs;
  int64_t count = 0;
  // As in ColumnArrays.
  Buffer row_offsets;
  Buffer row_shapes;
};

// Fails if an item is missing and the leaf has nothing to put there, or a row is not rectangular.
StatusOr<Slots> FindSlots(const Leaf& leaf, const ArrowArray& batch, int64_t first_row);

// Entry `index` of an array of any integer type. The largest uint64 values come out negative.
int64_t LoadInteger(const void* array, DType dtype, int64_t index);

inline bool LoadBit(const void* bits, int64_t index) {
  return (static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8)) & 1;
}

// For an array that breaks the rules of the format.
Status Malformed(const Leaf& leaf);

}  // namespace headrace::arrow_import

// The one layout of a table's columns, in a file, in RAM and on a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "resources/buffer.h"
#include "resources/shape.h"

namespace headrace {

// The arrays of one column. Stores hold them in this order.
enum ArrayKind {
  kValues,         // the items end to end; for strings, their characters
  kRowOffsets,     // if the shape varies: rows + 1 int64 positions among the items
  kRowShapes,      // if the shape varies above rank 1: rows x rank int64 dimensions
  kStringOffsets,  // for strings: items + 1 int64 positions among the characters
  kArrayKinds,
};

bool HasArray(const TensorSpec& spec, ArrayKind kind);

// Only the values of numbers may be on a GPU. No array needs padding or alignment.
//
// Strings that lie scattered in memory have no string offsets. Their values are views, as in a
// Column, and `chars` keeps the characters alive.
struct ColumnArrays {
  bool has_views(const TensorSpec& spec) const {
    return IsString(spec.dtype) && arrays[kStringOffsets].size() == 0;
  }
  int64_t Items(const TensorSpec& spec) const;
  // Whether the arrays' sizes are right. It does not look at their contents.
  bool Fit(const TensorSpec& spec, int64_t rows) const;

  std::array<Buffer, kArrayKinds> arrays;
  Buffer chars;
};

// Consecutive rows of a table, with one column per leaf.
struct Chunk {
  int64_t rows = 0;
  std::vector<ColumnArrays> columns;
};

inline constexpr int64_t kOffsetBytes = sizeof(int64_t);

// Item `index` of an array that need not be aligned.
template <typename T>
T LoadItem(const void* array, int64_t index) {
  T item;
  std::memcpy(&item, static_cast<const char*>(array) + index * int64_t{sizeof(T)}, sizeof(T));
  return item;
}

}  // namespace headrace

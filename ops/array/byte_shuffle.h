// StridedCopy's vector path, for narrow items that lie close together: reversing pixels, picking a
// channel, taking every other sample.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/array/strided_copy.h"

namespace headrace::ops {

// Makes 16 bytes of a line at a time, by shuffling up to four 16-byte loads.
struct ByteShuffle {
  static constexpr int kBytes = 16;
  static constexpr int kMostLoads = 4;

  // Nothing if moving the `width`-byte items one by one is as fast.
  static std::optional<ByteShuffle> Plan(StridedCopy::Loop line, int64_t width);

  // Copies the first items of each of the `lines`, and returns how many.
  int64_t Run(const char* from, char* to, StridedCopy::Loop lines) const;

  StridedCopy::Loop line;
  int64_t items;  // that one store completes
  int64_t reach;  // that it touches
  int loads;
  int64_t starts[kMostLoads];           // in bytes from the first item
  uint8_t sources[kMostLoads][kBytes];  // where in a load each byte is, or 0x80 if it is in another
};

}  // namespace headrace::ops

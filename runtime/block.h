// The unit that every step and kernel works on.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/column.h"

namespace headrace {

// Some elements, as one column per leaf. An element is a block of one row, and zero rows is valid.
struct Block {
  // Shares memory.
  Block Slice(int64_t first, int64_t count) const;
  int64_t bytes() const;

  int64_t rows = 0;
  std::vector<Column> columns;

  // These travel with the rows, and are absent unless a later step needs them.
  Column keys;     // uint64: decides the row's random draws
  Column origins;  // int64[2]: a source of the plan and the row in it, for error messages
};

}  // namespace headrace

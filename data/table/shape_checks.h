// Whether the offsets and shapes that a table holds agree with its items.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/column.h"
#include "runtime/nest.h"

namespace headrace {

// Whether each row's dimensions fit `spec` and its count of items. `offsets` rise from 0, and have
// one entry more than there are rows.
bool ShapesFit(const TensorSpec& spec, std::span<const int64_t> offsets, const int64_t* dims);

// A ragged batch within an element.
struct RaggedLeaves {
  const Structure* structure;
  int first;  // of its three leaves
};
std::vector<RaggedLeaves> FindRaggedBatches(const Structure& element);

// A DataError unless its values, offsets and shapes agree in every row. `columns` has one column
// for each leaf of the element, and those three are present.
Status CheckRaggedBatches(const RaggedLeaves& batch, std::span<const Column> columns);

}  // namespace headrace

// Turning runs of rows into rows with a leading axis, and back: for batches and for map_fn.
//
// `counts` gives the length of each run, and they cover the column, which is not uniform. `leading`
// is the new axis in the spec: the common count, or kVaries. These may throw AllocationError.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/column.h"
#include "runtime/mover.h"

namespace headrace {

// Two rows of one run whose shapes differ.
struct Uneven {
  int64_t first;
  int64_t other;
};
std::optional<Uneven> FindUneven(const Column& column, std::span<const int64_t> counts);

// Shares memory. No run is uneven. In an empty run, dimensions that vary are 0.
Column Stack(const Column& column, std::span<const int64_t> counts, int64_t leading);

// Pads each row with the host scalar `value`, in every dimension, to the largest in its run.
Column StackPadded(const Column& column, std::span<const int64_t> counts, int64_t leading,
                   const Tensor& value, Mover& mover);

// StackPadded of the rows at `indices`, which the runs cover, with no copy in between.
Column TakePadded(const Column& column, std::span<const int64_t> indices,
                  std::span<const int64_t> counts, int64_t leading, const Tensor& value,
                  Mover& mover);

// The three leaves of Structure::Kind::kRagged. The values share memory.
std::array<Column, 3> StackRagged(const Column& column, std::span<const int64_t> counts);

// The slices along the leading axis of every row. Shares memory.
Column Unstack(const Column& column);

// Undoes StackRagged. A DataError if the shapes do not fit `row` and the values.
StatusOr<Column> UnstackRagged(const TensorSpec& row, const Column& values, const Column& shapes);

}  // namespace headrace

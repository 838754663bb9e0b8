// NumPy's broadcasting of shapes.
#pragma once

#include <span>

#include "runtime/op.h"

namespace headrace::ops {

// The shape that `a` and `b` broadcast to, or nothing if they cannot. Either may have dimensions
// that vary, in which case each row's shapes must be checked again.
std::optional<Shape> Broadcast(const Shape& a, const Shape& b);

// The shape that all the operands broadcast to, or a SpecError.
StatusOr<Shape> BroadcastShape(std::span<const Call::Operand> operands);

// The shape that one row of each column broadcasts to, or a DataError.
StatusOr<Shape> BroadcastRow(std::span<const Column* const> columns, int64_t row);

}  // namespace headrace::ops

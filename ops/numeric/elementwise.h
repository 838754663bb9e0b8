// Runs a Loop over broadcast columns of any layout.
#pragma once

#include "ops/numeric/loop.h"
#include "runtime/op.h"

namespace headrace::ops {

// The op that applies `loop` to operands whose items have the sizes that it expects. Strings in the
// result may view the operands'.
StatusOr<Lowered> Elementwise(const Call& call, const Loop& loop, DType result);

// Makes the frame's output, with each row in the shape that the inputs' rows broadcast to.
Status AllocateBroadcast(Frame& frame);

}  // namespace headrace::ops

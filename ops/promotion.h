// NumPy 2's type promotion (NEP 50), with bfloat16 as ml_dtypes has it.
#pragma once

#include <span>

#include "runtime/op.h"

namespace headrace::ops {

// 0 for bool, 1 for integers and 2 for floats.
constexpr int Kind(DType dtype) { return IsFloat(dtype) ? 2 : IsInteger(dtype) ? 1 : 0; }

// np.can_cast(from, to, "safe"). Like NumPy, it lets 64-bit integers become float64.
bool CanCastSafely(DType from, DType to);

// np.result_type of one or more operands. A literal takes the others' type unless it is of a higher
// kind (bool, integer, float); whether its value fits is checked when it is cast. A string combines
// only with its own type.
StatusOr<DType> ResultType(std::span<const Call::Operand> operands);

}  // namespace headrace::ops

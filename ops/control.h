// Branches and loops inside a traced function.
#pragma once

#include <functional>

#include "runtime/trace.h"

namespace headrace::ops {

// For each row, runs only the branch that the bool scalar `predicate` chooses. The branches return
// the same structure, types and ranks; a literal takes the type that the other branch gives.
Value Cond(const Operand& predicate, const std::function<Value()>& then_branch,
           const std::function<Value()>& else_branch);

// Applies `body` to each slice of `x` along its leading axis, and stacks the results. `x` may be a
// tuple or dict of equally long arrays. No slices give an empty value of the traced type and shape.
Value MapFn(const TracedBody& body, const Operand& x);

}  // namespace headrace::ops

// The ops that the tracer and the optimizer write themselves.
#pragma once

#include <string_view>

#include "runtime/op.h"

namespace headrace {

// Its tensor is in the attribute "value" or, if large, in a captured ConstantResource.
inline constexpr std::string_view kConstantOp = "constant";
inline constexpr std::string_view kReadVariableOp = "read_variable";
// Hides that a value is constant, so that fusing functions changes no inferred shape.
inline constexpr std::string_view kIdentityOp = "identity";

// The tensor of a call to kConstantOp.
StatusOr<Tensor> ConstantOf(const Call& call);

}  // namespace headrace

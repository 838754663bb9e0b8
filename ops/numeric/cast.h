// Casts, for the ops that need one inside them.
#pragma once

#include <optional>

#include "runtime/op.h"

namespace headrace::ops {

// `column`, of numbers or bools, as another such type. It keeps its layout.
Column CastColumn(const Column& column, DType dtype);

// The operand's value, if it is a constant scalar number.
std::optional<double> ConstantNumber(const Call::Operand& operand);

// Whether the operand is an integer literal that the integer type `dtype` cannot hold.
bool LiteralOverflows(const Call::Operand& operand, DType dtype);

// Builds an op of one output. If the first operand is float16 or bfloat16, `build` sees float32 in
// place of that type, and a float32 result is rounded back to it.
StatusOr<Lowered> ViaFloat32(const Call& call, const OpDef::Build& build);

}  // namespace headrace::ops

#include "ops/numeric/ufunc.h"

#include <algorithm>
#include <utility>

#include "ops/numeric/cast.h"
#include "ops/numeric/elementwise.h"
#include "ops/promotion.h"

namespace headrace::ops {
namespace {

using enum DType;

bool Takes(const Call& call, const std::vector<DType>& dtypes) {
  int strong_kind = -1;
  for (const Call::Operand& operand : call.operands) {
    if (!operand.weak) strong_kind = std::max(strong_kind, Kind(operand.spec.dtype));
  }
  for (int i = 0; i < call.arity(); ++i) {
    const int kind = Kind(call.dtype(i));
    const bool adapts = call.operands[i].weak && kind <= strong_kind && kind <= Kind(dtypes[i]);
    if (!adapts && !CanCastSafely(call.dtype(i), dtypes[i])) return false;
  }
  return true;
}

// The types that a loop compiled for `dtype` serves.
std::vector<DType> Served(DType dtype) {
  if (dtype == kFloat32) return {kFloat16, kBFloat16, kFloat32};
  if (dtype == kStr) return {kStr, kBytes};
  return {dtype};
}

Status NoLoop(const Call& call) {
  HR_RETURN_IF_ERROR(ResultType(call.operands).status());
  std::vector<DType> dtypes;
  for (const Call::Operand& operand : call.operands) dtypes.push_back(operand.spec.dtype);
  return SpecError("this op does not take ", JoinText(dtypes, " and "), ": convert with ",
                   IsString(dtypes.front()) ? "ops.to_number" : "astype", " first");
}

}  // namespace

Loops Chain(std::initializer_list<Loops> parts) {
  Loops loops;
  for (const Loops& part : parts) loops.insert(loops.end(), part.begin(), part.end());
  return loops;
}

StatusOr<Lowered> LowerUfunc(const Call& call, const Loops& loops) {
  for (const Loop& loop : loops) {
    for (const DType served : Served(loop.operands[0])) {
      std::vector<DType> dtypes(loop.operands.begin(), loop.operands.begin() + loop.arity);
      std::replace(dtypes.begin(), dtypes.end(), loop.operands[0], served);
      if (!Takes(call, dtypes)) continue;
      if (!call.HasTypes(dtypes)) return Lowered::Convert(std::move(dtypes));
      return ViaFloat32(call,
                        [&](const Call& wide) { return Elementwise(wide, loop, loop.result); });
    }
  }
  return NoLoop(call);
}

RegisterOp Ufunc(std::string name, Loops loops,
                 StatusOr<Lowered> (*lower)(const Call&, const Loops&)) {
  const OpTraits traits = {.operands = loops.front().arity};
  return {std::move(name), traits,
          [loops = std::move(loops), lower](const Call& call) { return lower(call, loops); }};
}

}  // namespace headrace::ops

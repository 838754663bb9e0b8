// var and std, in two passes as in NumPy.
#include <optional>
#include <vector>

#include "ops/math.h"
#include "ops/numeric/reduction.h"
#include "ops/numeric/types.h"

namespace headrace::ops {
namespace {

template <bool kRoot>
StatusOr<Value> ExpandVariance(const std::vector<Value>& operands, const Attrs& attrs,
                               Location at) {
  const DType dtype = operands[0].dtype();
  HR_RETURN_IF_ERROR(CheckNumbers(dtype));
  HR_ASSIGN_OR_RETURN(const int64_t keepdims, attrs.Int("keepdims", 0));
  HR_ASSIGN_OR_RETURN(const double ddof, attrs.Float("ddof", 0));
  std::optional<std::vector<int64_t>> axes;
  if (attrs.Has("axis")) {
    HR_ASSIGN_OR_RETURN(axes, attrs.Ints("axis"));
  }
  const Value x = IsHalf(dtype) ? Cast({operands[0], at}, DType::kFloat32) : operands[0];
  const Value mean = Apply("mean", {x}, {{"axis", axes}, {"keepdims", true}}, at);
  const Value squares = Square({Subtract({x, at}, mean), at});
  Value result =
      Apply("mean", {squares}, {{"axis", axes}, {"keepdims", keepdims}, {"ddof", ddof}}, at);
  if (kRoot) result = Sqrt({result, at});
  return IsHalf(dtype) ? Cast({result, at}, dtype) : result;
}
const RegisterComposite kVar("var", {.operands = 1}, ExpandVariance<false>);
const RegisterComposite kStd("std", {.operands = 1}, ExpandVariance<true>);

}  // namespace
}  // namespace headrace::ops

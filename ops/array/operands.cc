#include "ops/array/operands.h"

#include <numeric>

namespace headrace::ops {

StatusOr<int> CheckAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return SpecError("axis ", axis, " is out of range for ", rank, " dimensions");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

StatusOr<int> AxisOf(const Call& call, int rank, int64_t fallback) {
  HR_ASSIGN_OR_RETURN(const int64_t axis, call.attrs.Int("axis", fallback));
  return CheckAxis(axis, rank);
}

StatusOr<std::vector<int>> AxesOf(const Call& call, std::string_view name, int rank) {
  std::vector<int> axes;
  if (!call.attrs.Has(name)) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }
  HR_ASSIGN_OR_RETURN(const std::vector<int64_t> given, call.attrs.Ints(name));
  for (const int64_t number : given) {
    HR_ASSIGN_OR_RETURN(const int axis, CheckAxis(number, rank));
    if (std::count(axes.begin(), axes.end(), axis) > 0) {
      return SpecError("axis ", number, " is given twice");
    }
    axes.push_back(axis);
  }
  return axes;
}

Status CheckIntegerScalars(const Call& call, int first, std::string_view what) {
  for (int i = first; i < call.arity(); ++i) {
    if (!IsInteger(call.dtype(i)) || !call.spec(i).shape.empty()) {
      return SpecError(what, " must be an integer scalar, not ", call.spec(i));
    }
  }
  return OkStatus();
}

}  // namespace headrace::ops

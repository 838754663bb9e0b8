#include "ops/numeric/reduction.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/array/operands.h"
#include "ops/row_kernel.h"
#include "runtime/rearrange.h"

namespace headrace::ops {
namespace {

class Reduction {
 public:
  Reduction(const Reducer& reducer, const std::vector<int>& axes, bool keepdims, double ddof)
      : reducer_(reducer), keepdims_(keepdims), ddof_(ddof) {
    for (const int axis : axes) reduced_ |= uint64_t{1} << axis;
    for (int axis = kMaxRank - 1; axis >= 0; --axis) {
      if (!Reduces(axis)) continue;
      if (!Reduces(axis + 1)) runs_.push_back({axis, axis + 1});
      runs_.back().first = axis;
    }
    if (runs_.empty()) runs_.push_back({0, 0});
  }

  template <typename Kind>
  StatusOr<Shape> ResultShape(Kind error, const Shape& shape) const {
    Shape result;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!Reduces(axis)) {
        result.push_back(shape[axis]);
      } else if (shape[axis] == 0 && reducer_.needs_items) {
        return error("axis ", axis, " of shape ", shape, " is empty, so it has no least or ",
                     "greatest item: filter out empty rows, or use ops.cond");
      } else if (keepdims_) {
        result.push_back(1);
      }
    }
    return result;
  }

  // Reduces `rows` consecutive arrays of one shape.
  void Run(const char* in, int64_t rows, Shape shape, char* out) const {
    Buffer partial;
    Pass pass = reducer_.first;
    double count = 1;
    int64_t results = 0;
    for (const auto& run : runs_) {
      Extent extent = Extent::Of(shape, run.first, run.second);
      extent.outer = MultiplyDims(extent.outer, rows);
      results = MultiplyDims(extent.outer, extent.inner);
      if (&run == &runs_.back()) {
        if (results > 0) pass(in, extent, out);
      } else {
        Buffer next = Buffer::AllocateItems(results, ItemSize(reducer_.result));
        if (results > 0) pass(in, extent, next.data());
        partial = std::move(next);
        in = partial.data();
        std::fill(shape.begin() + run.first, shape.begin() + run.second, 1);
        pass = reducer_.later;
      }
      count *= static_cast<double>(extent.count);
    }
    Finish(out, results, count);
  }

  // Reduces all axes of a ragged column, for which the rows' shapes are not needed.
  Status RunOnWholeRows(const Column& input, const Column& output) const {
    for (int64_t row = 0; row < input.rows(); ++row) {
      const int64_t count = input.size(row);
      if (count == 0) HR_RETURN_IF_ERROR(ResultShape(DataError, input.shape(row)).status());
      reducer_.first(input.row_bytes(row), {1, count, 1}, output.row_bytes(row));
      Finish(output.row_bytes(row), 1, static_cast<double>(count));
    }
    return OkStatus();
  }

 private:
  void Finish(char* results, int64_t size, double count) const {
    if (reducer_.finish != nullptr) reducer_.finish(results, size, std::max(count - ddof_, 0.0));
  }
  bool Reduces(int axis) const { return (reduced_ >> axis & 1) != 0; }

  Reducer reducer_;
  bool keepdims_;
  double ddof_;
  uint64_t reduced_ = 0;
  std::vector<std::pair<int, int>> runs_;  // of neighbouring axes, last first
};

}  // namespace

Extent Extent::Of(const Shape& shape, int first, int end) {
  Extent extent = {1, 1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    int64_t& part = axis < first ? extent.outer : axis < end ? extent.count : extent.inner;
    part = MultiplyDims(part, shape[axis]);
  }
  return extent;
}

StatusOr<Lowered> LowerReduction(const Call& call, const Reducer& reducer) {
  const Shape& shape = call.spec(0).shape;
  HR_ASSIGN_OR_RETURN(const std::vector<int> axes, AxesOf(call, "axis", shape.rank()));
  HR_ASSIGN_OR_RETURN(const int64_t keepdims, call.attrs.Int("keepdims", 0));
  HR_ASSIGN_OR_RETURN(const double ddof, call.attrs.Float("ddof", 0));
  const Reduction reduction(reducer, axes, keepdims != 0, ddof);
  HR_ASSIGN_OR_RETURN(Shape result, reduction.ResultShape(SpecError, shape));
  TensorSpec spec = {reducer.result, std::move(result)};

  if (shape.fixed()) {
    return Lowered(std::move(spec), [reduction, shape](Frame& frame) {
      reduction.Run(Expand(frame.input(0)).data(), frame.rows, shape, frame.Allocate().data());
      return OkStatus();
    });
  }
  if (std::ssize(axes) == shape.rank()) {
    return Lowered(std::move(spec), [reduction](Frame& frame) {
      return reduction.RunOnWholeRows(frame.input(0), frame.Allocate());
    });
  }
  const auto measure = [reduction](Row row, std::span<int64_t> dims) -> Status {
    HR_ASSIGN_OR_RETURN(const Shape reduced, reduction.ResultShape(DataError, row.shape(0)));
    std::copy(reduced.begin(), reduced.end(), dims.begin());
    return OkStatus();
  };
  return Lowered(std::move(spec), RowKernel(measure, [reduction](Row row) {
                   reduction.Run(row.in_bytes(0), 1, row.shape(0), row.out_bytes());
                 }));
}

Status CheckNumbers(DType dtype) {
  if (!IsString(dtype)) return OkStatus();
  return SpecError("this op takes numbers, not ", dtype, ": parse them with ops.to_number");
}

}  // namespace headrace::ops

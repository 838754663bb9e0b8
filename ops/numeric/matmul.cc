// NumPy's matmul: vectors, matrices, and stacks of matrices that broadcast.
#include <algorithm>
#include <utility>

#include "ops/array/operands.h"
#include "ops/broadcast.h"
#include "ops/numeric/cast.h"
#include "ops/numeric/matrix_product.h"
#include "ops/numeric/reduction.h"
#include "ops/promotion.h"
#include "ops/row_kernel.h"
#include "runtime/rearrange.h"

namespace headrace::ops {
namespace {

// The axes before the matrix's.
Shape StackOf(const Shape& shape) {
  return Shape(shape.begin(), shape.end() - std::min(shape.rank(), 2));
}

template <typename Kind>
StatusOr<Shape> ProductShape(Kind error, const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) return error("matmul does not take scalars: use * instead");
  int64_t depth = a.back();
  if (!UnifyDims(depth, b[std::max(b.rank() - 2, 0)])) {
    return error("cannot multiply shapes ", a, " and ", b, ": the inner dimensions differ");
  }
  std::optional<Shape> shape = Broadcast(StackOf(a), StackOf(b));
  if (!shape) {
    return error("cannot multiply shapes ", a, " and ", b,
                 ": the leading dimensions do not broadcast");
  }
  if (a.rank() > 1) shape->push_back(a[a.rank() - 2]);
  if (b.rank() > 1) shape->push_back(b.back());
  return *std::move(shape);
}

// Which matrix of `stack` is at flat position `index` of the stack `all` that it broadcasts to.
int64_t MatrixAt(const Shape& stack, const Shape& all, int64_t index) {
  int64_t position = 0;
  int64_t stride = 1;
  for (int back = 1; back <= stack.rank(); ++back) {
    const int64_t dim = stack[stack.rank() - back];
    position += index % dim * stride;
    stride *= dim;
    index /= all[all.rank() - back];
  }
  return position;
}

// Multiplies the arrays of `count` rows from `first` on, whose shapes are alike.
void MultiplyStacks(const Frame& frame, int64_t first, int64_t count) {
  const Column& output = frame.outputs[0];
  if (output.size(first) == 0) return;
  const Shape a = frame.input(0).shape(first);
  const Shape b = frame.input(1).shape(first);
  const Shape a_stack = StackOf(a);
  const Shape b_stack = StackOf(b);
  const Shape all = Broadcast(a_stack, b_stack).value();
  const int64_t matrices = all.items();
  const int64_t rows = a.rank() > 1 ? a[a.rank() - 2] : 1;
  const int64_t depth = a.back();
  const int64_t columns = b.rank() > 1 ? b.back() : 1;
  const int64_t item = ItemSize(output.dtype());
  for (int64_t row = first; row < first + count; ++row) {
    for (int64_t i = 0; i < matrices; ++i) {
      MultiplyMatrices(
          output.dtype(),
          {frame.input(0).row_bytes(row) + MatrixAt(a_stack, all, i) * rows * depth * item,
           frame.input(1).row_bytes(row) + MatrixAt(b_stack, all, i) * depth * columns * item,
           output.row_bytes(row) + i * rows * columns * item, rows, depth, columns});
    }
  }
}

// With one matrix or vector on the right for all rows, the whole block is a single product.
void MultiplyByConstant(const Frame& frame) {
  const Column& output = frame.outputs[0];
  if (output.items() == 0) return;
  const Shape& b = frame.input(1).spec().shape;
  const int64_t columns = b.rank() > 1 ? b.back() : 1;
  MultiplyRows(output.dtype(), {Expand(frame.input(0)).data(), frame.input(1).data(), output.data(),
                                output.items() / columns, b.front(), columns});
}

Status AllocateProduct(Frame& frame) {
  if (!frame.input(0).ragged() && !frame.input(1).ragged()) {
    frame.Allocate();
    return OkStatus();
  }
  Buffer dims = Buffer::Of<int64_t>(frame.rows * frame.output_specs[0].shape.rank());
  HR_RETURN_IF_ERROR(ForEachRow(frame, [&](Row row) -> Status {
    HR_ASSIGN_OR_RETURN(const Shape shape, ProductShape(DataError, row.shape(0), row.shape(1)));
    std::copy(shape.begin(), shape.end(), dims.data<int64_t>() + row.index * shape.rank());
    return OkStatus();
  }));
  frame.AllocateShaped(std::move(dims));
  return OkStatus();
}

StatusOr<Lowered> LowerMatMul(const Call& call) {
  const Shape& a = call.spec(0).shape;
  const Shape& b = call.spec(1).shape;
  HR_ASSIGN_OR_RETURN(Shape shape, ProductShape(SpecError, a, b));
  const bool constant = call.operands[1].constant != nullptr && b.rank() <= 2;
  const bool fixed = a.fixed() && b.fixed();
  return Lowered({call.dtype(0), std::move(shape)}, [constant, fixed](Frame& frame) -> Status {
    HR_RETURN_IF_ERROR(AllocateProduct(frame));
    if (constant) {
      MultiplyByConstant(frame);
    } else if (fixed) {
      MultiplyStacks(frame, 0, frame.rows);
    } else {
      for (int64_t row = 0; row < frame.rows; ++row) MultiplyStacks(frame, row, 1);
    }
    return OkStatus();
  });
}

const RegisterOp kMatMul("matmul", {.operands = 2}, [](const Call& call) -> StatusOr<Lowered> {
  HR_ASSIGN_OR_RETURN(DType dtype, ResultType(call.operands));
  HR_RETURN_IF_ERROR(CheckNumbers(dtype));
  if (dtype == DType::kBFloat16) dtype = DType::kFloat32;  // as in ml_dtypes
  if (!call.HasTypes({dtype, dtype})) return Lowered::Convert({dtype, dtype});
  return ViaFloat32(call, LowerMatMul);
});

}  // namespace
}  // namespace headrace::ops

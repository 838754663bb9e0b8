// Sums and products along axes, and means.
#include <Eigen/Core>
#include <cstring>
#include <numeric>

#include "ops/array/operands.h"
#include "ops/numeric/cast.h"
#include "ops/numeric/fold.h"
#include "ops/row_kernel.h"

namespace headrace::ops {
namespace {

using enum DType;

constexpr auto kTotals = Types<int64_t, uint64_t>() + kFloats;

DType TotalType(DType dtype) {
  return IsFloat(dtype) ? dtype : IsUnsigned(dtype) ? kUInt64 : kInt64;
}

// Adds in NumPy's order. Eigen's own sum() would start at the first aligned item, and so make the
// result depend on the row's address.
template <typename T>
T PairwiseSum(const T* in, int64_t count) {
  if (count > 128) {
    const int64_t half = count / 16 * 8;
    return PairwiseSum(in, half) + PairwiseSum(in + half, count - half);
  }
  T total = 0;
  int64_t done = 0;
  if (count >= 8) {
    using Lanes = Eigen::Array<T, 8, 1>;
    Lanes lane = Eigen::Map<const Lanes>(in);
    for (done = 8; done + 8 <= count; done += 8) lane += Eigen::Map<const Lanes>(in + done);
    total +=
        ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7]));
  }
  for (; done < count; ++done) total += in[done];
  return total;
}

template <typename T>
void SumFloats(const char* in, Extent extent, char* out) {
  if (extent.inner != 1) return FoldOf<scalar::Add, T, double, T>::Pass(in, extent, out);
  for (int64_t part = 0; part < extent.outer; ++part) {
    reinterpret_cast<T*>(out)[part] =
        PairwiseSum(reinterpret_cast<const T*>(in) + part * extent.count, extent.count);
  }
}

Reducer Summing(DType dtype) {
  const auto pass = []<typename T>(T) -> Pass {
    if constexpr (std::is_floating_point_v<T>) {
      return SumFloats<T>;
    } else {
      return FoldOf<scalar::Add, T, uint64_t>::Pass;  // signed totals have the same bits
    }
  };
  const DType total = TotalType(dtype);
  return {total, kBoolsAndNumbers.Visit(dtype, pass), kTotals.Visit(total, pass)};
}

const RegisterOp kSum("sum", {.operands = 1}, [](const Call& call) -> StatusOr<Lowered> {
  HR_RETURN_IF_ERROR(CheckNumbers(call.dtype(0)));
  return ViaFloat32(call,
                    [](const Call& wide) { return LowerReduction(wide, Summing(wide.dtype(0))); });
});

template <typename Total, typename Mean>
void DivideTotals(char* results, int64_t size, double count) {
  for (int64_t i = 0; i < size; ++i, results += sizeof(Total)) {
    Total total;
    std::memcpy(&total, results, sizeof(total));
    const auto mean = static_cast<Mean>(static_cast<double>(total) / count);
    std::memcpy(results, &mean, sizeof(mean));
  }
}

// It takes "ddof" too, for the sake of `var`.
const RegisterOp kMean("mean", {.operands = 1}, [](const Call& call) -> StatusOr<Lowered> {
  const DType dtype = call.dtype(0);
  HR_RETURN_IF_ERROR(CheckNumbers(dtype));
  if (dtype == kInt64 || dtype == kUInt64) return Lowered::Convert({kFloat64});  // may overflow
  return ViaFloat32(call, [](const Call& wide) {
    Reducer reducer = Summing(wide.dtype(0));
    reducer.finish = kTotals.Visit(reducer.result, []<typename T>(T) {
      return &DivideTotals<T, std::conditional_t<std::is_integral_v<T>, double, T>>;
    });
    if (IsInteger(reducer.result)) reducer.result = kFloat64;
    return LowerReduction(wide, reducer);
  });
});

// For an op whose loops exist for kTotals only.
OpDef::Build OnTotals(StatusOr<Lowered> (*build)(const Call&)) {
  return [build](const Call& call) -> StatusOr<Lowered> {
    HR_RETURN_IF_ERROR(CheckNumbers(call.dtype(0)));
    const DType total = TotalType(call.dtype(0));
    return call.dtype(0) == total ? ViaFloat32(call, build) : Lowered::Convert({total});
  };
}

StatusOr<Lowered> LowerProduct(const Call& call) {
  const Pass pass = kTotals.Visit(call.dtype(0), []<typename T>(T) -> Pass {
    return FoldOf<scalar::Multiply, decltype(Wrapping(T()))>::Pass;
  });
  return LowerReduction(call, {call.dtype(0), pass, pass});
}
const RegisterOp kProd("prod", {.operands = 1}, OnTotals(LowerProduct));

template <typename T>
void RunningSums(const char* from, Extent extent, char* to) {
  const auto* in = reinterpret_cast<const T*>(from);
  auto* out = reinterpret_cast<T*>(to);
  const int64_t size = extent.count * extent.inner;
  for (int64_t part = 0; part < extent.outer; ++part, in += size, out += size) {
    if (extent.inner == 1) {
      std::partial_sum(in, in + size, out, scalar::Add());
    } else {
      std::copy_n(in, extent.inner, out);
      for (int64_t i = extent.inner; i < size; ++i)
        out[i] = scalar::Add()(out[i - extent.inner], in[i]);
    }
  }
}

StatusOr<Lowered> LowerCumSum(const Call& call) {
  const Shape& shape = call.spec(0).shape;
  const bool flat = !call.attrs.Has("axis") || shape.empty();
  HR_ASSIGN_OR_RETURN(const int axis, AxisOf(call, std::max(shape.rank(), 1), 0));
  const int end = flat ? shape.rank() : axis + 1;
  const Pass pass =
      kTotals.Visit(call.dtype(0), []<typename T>(T) -> Pass { return RunningSums<T>; });
  const auto measure = [flat](Row row, std::span<int64_t> dims) {
    for (int i = 0; i < std::ssize(dims); ++i) dims[i] = flat ? row.size(0) : row.dim(0, i);
  };
  const Extent known = Extent::Of(shape, axis, end);
  const auto write = [=, fixed = shape.fixed()](Row row) {
    if (row.size(0) == 0) return;
    pass(row.in_bytes(0), fixed ? known : Extent::Of(row.shape(0), axis, end), row.out_bytes());
  };
  return Lowered({call.dtype(0), flat ? Shape{known.count} : shape}, RowKernel(measure, write));
}
const RegisterOp kCumSum("cumsum", {.operands = 1}, OnTotals(LowerCumSum));

}  // namespace
}  // namespace headrace::ops

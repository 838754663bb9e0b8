// random_permutation.

#include "absl/container/fixed_array.h"
#include "ops/array/array_op.h"
#include "ops/random/samplers.h"

namespace headrace::ops {
namespace {

StatusOr<Lowered> PermuteRange(const Call& call) {
  HR_RETURN_IF_ERROR(CheckIntegerScalars(call, 0, "a count"));
  const auto measure = [](const auto& in, Dims dims) -> Status {
    const std::optional<int64_t> count = in.integer(0);
    if (count && *count < 0) return SpecError("cannot permute ", *count, " numbers");
    dims[0] = count.value_or(kVaries);
    return OkStatus();
  };
  return ArrayOp(call, {DType::kInt64, 1, 0}, measure, [stream = call.stream](const Rows& rows) {
    for (int64_t index = rows.index; index < rows.index + rows.count; ++index) {
      const Row row = {rows.frame, index};
      Sampler(row.random(stream)).Permutation(row.out<int64_t>().data(), rows.out_dim(0));
    }
  });
}

StatusOr<Lowered> PermuteArray(const Call& call) {
  const int rank = call.spec(0).shape.rank();
  return ArrayOp(call, {call.dtype(0), rank}, kSameShape,
                 [rank, stream = call.stream](const Rows& rows) {
                   const int64_t width = ItemsBetween(rows, 0, 1, rank) * rows.item_bytes();
                   absl::FixedArray<int64_t, 256> offsets(rows.dim(0, 0));
                   for (int64_t index = rows.index; index < rows.index + rows.count; ++index) {
                     const Row row = {rows.frame, index};
                     Sampler(row.random(stream)).Permutation(offsets.data(), std::ssize(offsets));
                     for (int64_t& offset : offsets) offset *= width;
                     StridedCopy(width).Gather(row.in_bytes(0), offsets, row.out_bytes(), width);
                   }
                 });
}

const RegisterOp kPermutation("random_permutation", {.operands = 1, .draws = true},
                              [](const Call& call) {
                                return call.spec(0).shape.empty() ? PermuteRange(call)
                                                                  : PermuteArray(call);
                              });

}  // namespace
}  // namespace headrace::ops

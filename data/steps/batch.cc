// batch and window: runs of equally shaped elements, stacked.
#include "data/steps/group.h"
#include "data/steps/source_step.h"
#include "runtime/stack.h"

namespace headrace {
namespace {

class BatchStep : public GroupStep {
  Status Check(Traits& traits) override {
    HR_RETURN_IF_ERROR(GroupStep::Check(traits));
    std::vector<TensorSpec> leaves = traits.spec.leaves();
    for (TensorSpec& leaf : leaves) {
      may_fail_ |= !leaf.shape.fixed();
      leaf.shape = leaf.shape.WithLeading(leading());
    }
    traits.spec = {traits.spec.structure(), std::move(leaves)};
    return OkStatus();
  }

  StatusOr<std::vector<Needs>> Prepare() override {
    Needs input = needs();
    input.origins |= may_fail_ && traits().stream;
    return std::vector{input};
  }

  StatusOr<std::vector<Column>> Combine(const Pass& pass, const Block& rows,
                                        std::span<const int64_t> counts) const override {
    std::vector<Column> stacked(rows.columns.size());
    for (int i = 0; i < stacked.size(); ++i) {
      if (!needs().columns[i]) continue;
      const Column& column = rows.columns[i];
      if (const std::optional<Uneven> uneven = FindUneven(column, counts)) {
        const Status error =
            DataError("cannot stack element", spec().structure()->PathOf(i), " of shapes ",
                      column.shape(uneven->first), " and ", column.shape(uneven->other),
                      ": use padded_batch or ragged_batch");
        return WithOrigin(Own(error), pass, rows.origins, uneven->other);
      }
      stacked[i] = Stack(column, counts, leading());
    }
    return stacked;
  }

  bool may_fail_ = false;
};

const RegisterStep kBatch("batch", 1, RegisterStep::New<BatchStep>);
const RegisterStep kWindow("window", 1, RegisterStep::New<BatchStep>);

}  // namespace

Dataset Dataset::Batch(int64_t size, bool drop_remainder, Location location) const {
  return AddStep("batch", {*this}, {{"size", size}, {"drop_remainder", drop_remainder}}, location);
}

Dataset Dataset::Window(int64_t size, std::optional<int64_t> stride, Location location) const {
  return AddStep("window", {*this}, {{"size", size}, {"stride", stride.value_or(size)}}, location);
}

}  // namespace headrace

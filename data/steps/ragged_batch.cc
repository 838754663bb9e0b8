#include <algorithm>

#include "data/steps/group.h"
#include "resources/accelerator.h"
#include "runtime/stack.h"

namespace headrace {
namespace {

// A leaf of fixed shape is stacked, and any other becomes the three leaves of a ragged batch.
class RaggedBatchStep : public GroupStep {
  Status Check(Traits& traits) override {
    HR_RETURN_IF_ERROR(GroupStep::Check(traits));
    traits.spec = Batched(traits.spec);
    return OkStatus();
  }

  Spec Batched(const Spec& spec) const {
    if (spec.is_leaf()) {
      return spec->shape.fixed() ? Spec({spec->dtype, spec->shape.WithLeading(leading())})
                                 : RaggedSpec(*spec);
    }
    return spec.MapChildren([this](const Spec& child) { return Batched(child); });
  }

  StatusOr<std::vector<Needs>> Prepare() override {
    Needs rows = {{}, needs().keys, needs().origins};
    auto first = needs().columns.begin();
    for (const TensorSpec& leaf : input().spec().leaves()) {
      const auto end = first + (leaf.shape.fixed() ? 1 : 3);
      rows.columns.push_back(std::find(first, end, true) != end);
      first = end;
    }
    return std::vector{rows};
  }

  StatusOr<std::vector<Column>> Combine(const Pass& /*pass*/, const Block& rows,
                                        std::span<const int64_t> counts) const override {
    std::vector<Column> columns;
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      const bool fixed = input().spec().leaves()[i].shape.fixed();
      if (!input().needs().columns[i]) {
        columns.resize(columns.size() + (fixed ? 1 : 3));
      } else if (fixed) {
        columns.push_back(Stack(rows.columns[i], counts, leading()));
      } else {
        for (Column& part : StackRagged(rows.columns[i], counts)) {
          // Later steps count on all numbers being on one device.
          if (!IsString(part.dtype()) && part.device() != traits().device) {
            HR_ASSIGN_OR_RETURN(Buffer placed, Transfer(part.values(), traits().device));
            part = part.WithValues(part.dtype(), std::move(placed));
          }
          columns.push_back(needs().columns[columns.size()] ? std::move(part) : Column());
        }
      }
    }
    return columns;
  }
};

const RegisterStep kRaggedBatch("ragged_batch", 1, RegisterStep::New<RaggedBatchStep>);

}  // namespace

Dataset Dataset::RaggedBatch(int64_t size, bool drop_remainder, Location location) const {
  return AddStep("ragged_batch", {*this}, {{"size", size}, {"drop_remainder", drop_remainder}},
                 location);
}

}  // namespace headrace

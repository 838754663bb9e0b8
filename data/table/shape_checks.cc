#include "data/table/shape_checks.h"

#include <algorithm>

#include "resources/accelerator.h"

namespace headrace {

bool ShapesFit(const TensorSpec& spec, std::span<const int64_t> offsets, const int64_t* dims) {
  const int rank = spec.shape.rank();
  for (size_t i = 0; i + 1 < offsets.size(); ++i, dims += rank) {
    const TensorSpec row = {spec.dtype, Shape(dims, dims + rank)};
    bool sound = row.shape.items() == offsets[i + 1] - offsets[i];
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t expected = spec.shape[axis];
      sound &= expected == kVaries ? row.shape[axis] >= 0 : row.shape[axis] == expected;
    }
    if (!sound || !row.Check().ok()) return false;
  }
  return true;
}

std::vector<RaggedLeaves> FindRaggedBatches(const Structure& element) {
  if (element.kind() == Structure::Kind::kRagged) return {{&element, 0}};
  std::vector<RaggedLeaves> found;
  for (int child = 0; child < element.children().size(); ++child) {
    for (const RaggedLeaves& batch : FindRaggedBatches(*element.children()[child])) {
      found.push_back({batch.structure, element.first_leaf(child) + batch.first});
    }
  }
  return found;
}

Status CheckRaggedBatches(const RaggedLeaves& batch, std::span<const Column> columns) {
  const Column& values = columns[batch.first];
  const Column& offsets = columns[batch.first + 1];
  const Column& shapes = columns[batch.first + 2];
  HR_ASSIGN_OR_RETURN(const Buffer all_offsets, Transfer(offsets.values(), Device{}));
  HR_ASSIGN_OR_RETURN(const Buffer all_dims, Transfer(shapes.values(), Device{}));
  for (int64_t row = 0; row < values.rows(); ++row) {
    const std::span<const int64_t> own =
        all_offsets.span<const int64_t>().subspan(offsets.offset(row), offsets.size(row));
    if (std::ssize(own) - 1 != shapes.dim(row, 0) || own.front() != 0 ||
        own.back() != values.size(row) || !std::is_sorted(own.begin(), own.end()) ||
        !ShapesFit(batch.structure->row(), own, all_dims.data<int64_t>() + shapes.offset(row))) {
      return DataError("a ragged batch's offsets and shapes do not fit its values");
    }
  }
  return OkStatus();
}

}  // namespace headrace

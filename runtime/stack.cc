#include "runtime/stack.h"

#include <algorithm>

#include "runtime/rearrange.h"

namespace headrace {
namespace {

int64_t Runs(std::span<const int64_t> counts) { return static_cast<int64_t>(counts.size()); }

TensorSpec StackedSpec(const Column& column, int64_t leading) {
  return {column.dtype(), column.spec().shape.WithLeading(leading)};
}

// For each run: its count, then the largest of each dimension.
Buffer BoundingDims(const Column& column, std::span<const int64_t> counts) {
  Buffer dims = Buffer::Of<int64_t>(Runs(counts) * (column.rank() + 1));
  auto* next = dims.data<int64_t>();
  int64_t first = 0;
  for (const int64_t count : counts) {
    *next++ = count;
    for (int axis = 0; axis < column.rank(); ++axis) {
      int64_t largest = column.spec().shape[axis];
      if (largest == kVaries) {
        largest = 0;
        for (int64_t row = first; row < first + count; ++row) {
          largest = std::max(largest, column.dim(row, axis));
        }
      }
      *next++ = largest;
    }
    first += count;
  }
  return dims;
}

// Copies an array of shape `inner` into the corner of one of shape `outer`.
void CopyIntoCorner(Device device, char* to, const char* from, std::span<const int64_t> outer,
                    std::span<const int64_t> inner, int64_t item, Mover& mover) {
  int64_t to_step = item;
  int64_t from_step = item;
  for (size_t axis = 1; axis < outer.size(); ++axis) {
    to_step *= outer[axis];
    from_step *= inner[axis];
  }
  if (to_step == from_step) {
    mover.Copy(device, to, from, inner[0] * from_step);
    return;
  }
  for (int64_t i = 0; i < inner[0] && from_step > 0; ++i) {
    CopyIntoCorner(device, to + i * to_step, from + i * from_step, outer.subspan(1),
                   inner.subspan(1), item, mover);
  }
}

// Fills what CopyIntoCorner leaves.
void FillAroundCorner(Device device, char* to, std::span<const int64_t> outer,
                      std::span<const int64_t> inner, const Buffer& value, Mover& mover) {
  int64_t step = 1;
  for (size_t axis = 1; axis < outer.size(); ++axis) step *= outer[axis];
  mover.Fill(device, to + inner[0] * step * value.size(), (outer[0] - inner[0]) * step,
             value.data(), value.size());
  if (step == 0 || std::equal(outer.begin() + 1, outer.end(), inner.begin() + 1)) return;
  for (int64_t i = 0; i < inner[0]; ++i) {
    FillAroundCorner(device, to + i * step * value.size(), outer.subspan(1), inner.subspan(1),
                     value, mover);
  }
}

// `column` gives the shapes of the ragged rows, and `items_of(row)` says where each one lies.
template <typename ItemsOf>
Column Pad(const Column& column, const ItemsOf& items_of, std::span<const int64_t> counts,
           int64_t leading, const Tensor& value, Mover& mover) {
  const Device device = column.device();
  const int64_t item = ItemSize(column.dtype());
  const size_t rank = column.rank();
  const Buffer inner_dims = column.Dims();
  Column padded = Column::AllocateShaped(StackedSpec(column, leading), Runs(counts),
                                         BoundingDims(column, counts), device);
  int64_t row = 0;
  for (int64_t run = 0; run < padded.rows(); ++run) {
    const auto outer = padded.shapes().span<const int64_t>().subspan(run * (rank + 1) + 1, rank);
    char* to = padded.row_bytes(run);
    const int64_t step = padded.size(run) / std::max<int64_t>(counts[run], 1) * item;
    // One long fill is quickest on the host; the moves of a GPU launch may not overlap.
    if (device.is_host()) mover.Fill(device, to, padded.size(run), value.buffer().data(), item);
    for (const int64_t end = row + counts[run]; row < end; ++row, to += step) {
      const auto inner = inner_dims.span<const int64_t>().subspan(row * rank, rank);
      CopyIntoCorner(device, to, items_of(row), outer, inner, item, mover);
      if (!device.is_host()) FillAroundCorner(device, to, outer, inner, value.buffer(), mover);
    }
  }
  if (IsString(column.dtype())) padded.set_chars(Buffer::Bundle({{column.chars(), value.chars()}}));
  return padded;
}

}  // namespace

std::optional<Uneven> FindUneven(const Column& column, std::span<const int64_t> counts) {
  if (!column.ragged()) return std::nullopt;
  int64_t first = 0;
  for (const int64_t count : counts) {
    for (int64_t row = first + 1; row < first + count; ++row) {
      for (int axis = 0; axis < column.rank(); ++axis) {
        if (column.dim(row, axis) != column.dim(first, axis)) return Uneven{first, row};
      }
    }
    first += count;
  }
  return std::nullopt;
}

Column Stack(const Column& column, std::span<const int64_t> counts, int64_t leading) {
  TensorSpec spec = StackedSpec(column, leading);
  Buffer dims = spec.shape.fixed() ? Buffer() : BoundingDims(column, counts);
  return column.Reshaped(std::move(spec), Runs(counts), std::move(dims));
}

Column StackPadded(const Column& column, std::span<const int64_t> counts, int64_t leading,
                   const Tensor& value, Mover& mover) {
  if (!column.ragged()) return Stack(column, counts, leading);
  const auto items_of = [&](int64_t row) { return column.row_bytes(row); };
  return Pad(column, items_of, counts, leading, value, mover);
}

Column TakePadded(const Column& column, std::span<const int64_t> indices,
                  std::span<const int64_t> counts, int64_t leading, const Tensor& value,
                  Mover& mover) {
  if (!column.ragged()) return Stack(Take(column, indices, mover), counts, leading);
  Buffer dims = Buffer::Of<int64_t>(std::ssize(indices) * column.rank());
  auto* next = dims.data<int64_t>();
  for (const int64_t index : indices) {
    for (int axis = 0; axis < column.rank(); ++axis) *next++ = column.dim(index, axis);
  }
  const Column shapes = column.Reshaped(column.spec(), std::ssize(indices), std::move(dims));
  const auto items_of = [&](int64_t row) { return column.row_bytes(indices[row]); };
  return Pad(shapes, items_of, counts, leading, value, mover);
}

std::array<Column, 3> StackRagged(const Column& column, std::span<const int64_t> counts) {
  const int64_t runs = Runs(counts);
  Buffer sizes = Buffer::Of<int64_t>(runs);
  Buffer offset_counts = Buffer::Of<int64_t>(runs);
  Buffer offsets = Buffer::Of<int64_t>(column.rows() + runs);
  auto* next = offsets.data<int64_t>();
  int64_t first = 0;
  for (int64_t run = 0; run < runs; ++run) {
    for (int64_t row = first; row <= first + counts[run]; ++row) {
      *next++ = column.offset(row) - column.offset(first);
    }
    sizes.data<int64_t>()[run] = next[-1];
    offset_counts.data<int64_t>()[run] = counts[run] + 1;
    first += counts[run];
  }
  const Buffer dims = column.Dims();  // may be shared, and the user gets to write to it
  const Column shapes = Column::Dense({DType::kInt64, {column.rank()}}, column.rows(),
                                      Buffer::CopyOf(dims.data(), dims.size()));
  return {column.Reshaped({column.dtype(), {kVaries}}, runs, std::move(sizes)),
          Column::Dense({DType::kInt64, {}}, column.rows() + runs, std::move(offsets))
              .Reshaped({DType::kInt64, {kVaries}}, runs, std::move(offset_counts)),
          Stack(shapes, counts, kVaries)};
}

Column Unstack(const Column& column) {
  TensorSpec spec = {column.dtype(), column.spec().shape.WithoutLeading()};
  int64_t slices = 0;
  for (int64_t row = 0; row < column.rows(); ++row) slices += column.dim(row, 0);
  if (spec.shape.fixed()) return column.Reshaped(std::move(spec), slices, {});
  const int rank = spec.shape.rank();
  Buffer dims = Buffer::Of<int64_t>(slices * rank);
  auto* next = dims.data<int64_t>();
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape shape = column.shape(row);
    for (int64_t i = 0; i < shape[0]; ++i) next = std::copy_n(shape.begin() + 1, rank, next);
  }
  return column.Reshaped(std::move(spec), slices, std::move(dims));
}

StatusOr<Column> UnstackRagged(const TensorSpec& row, const Column& values, const Column& shapes) {
  const auto mismatch = [] { return DataError("a ragged batch's shapes do not fit its values"); };
  const int rank = row.shape.rank();
  HR_ASSIGN_OR_RETURN(Buffer dims, Transfer(shapes.values(), Device{}));
  const std::span<const int64_t> all = dims.span<const int64_t>();
  for (size_t i = 0; i < all.size(); ++i) {
    const int64_t expected = row.shape[i % rank];
    if (all[i] < 0 || (expected != kVaries && all[i] != expected)) return mismatch();
  }
  const Column rows = values.Reshaped(row, Unstack(shapes).rows(), std::move(dims));
  int64_t end = 0;
  for (int64_t batch = 0; batch < values.rows(); ++batch) {
    end += shapes.dim(batch, 0);
    if (rows.offset(end) != values.offset(batch + 1)) return mismatch();
  }
  return rows;
}

}  // namespace headrace

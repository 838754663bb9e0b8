#include "data/table/row_view.h"

#include "absl/container/fixed_array.h"
#include "resources/prefetch.h"

namespace headrace {
namespace {

constexpr size_t kLeavesOnStack = 16;

bool CanShow(const Table& table, const TensorSpec& spec, const ColumnArrays& column) {
  if (IsString(spec.dtype)) return spec.shape.empty() && !column.has_views(spec);
  const bool odd_bools = spec.dtype == DType::kBool && table.foreign;
  return table.device.is_host() && !odd_bools && (spec.shape.rank() <= 1 || spec.shape.fixed());
}

// The offsets that lead to a leaf's bytes, if it has any.
const Buffer& OffsetsOf(const TensorSpec& spec, const ColumnArrays& column) {
  return column.arrays[IsString(spec.dtype) ? kStringOffsets : kRowOffsets];
}

}  // namespace

// In passes over all leaves, so that their cache misses overlap.
bool ShowRow(const Table& table, Run run, RowVisitor visit) {
  const std::vector<TensorSpec>& specs = table.spec.leaves();
  const std::vector<ColumnArrays>& columns = table.chunks[run.part].columns;
  if (table.spec.structure()->has_ragged()) return false;
  const Verifier* verifier = table.verifier;
  if (verifier != nullptr && verifier->done()) verifier = nullptr;
  absl::FixedArray<std::string_view, kLeavesOnStack> pieces(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!CanShow(table, specs[i], columns[i])) return false;
    if (const Buffer& offsets = OffsetsOf(specs[i], columns[i]); offsets.size() > 0) {
      pieces[i] = {offsets.data() + run.first * kOffsetBytes, 2 * kOffsetBytes};
      Prefetch(pieces[i]);
    } else {
      const size_t size = specs[i].shape.items() * ItemSize(specs[i].dtype);
      pieces[i] = {columns[i].arrays[kValues].data() + run.first * size, size};
    }
  }
  // After the offsets, which another miss has to follow.
  for (const std::string_view piece : pieces) Prefetch(piece);
  if (verifier != nullptr && !verifier->Verify(pieces).ok()) return false;

  absl::FixedArray<LeafView, kLeavesOnStack> views(specs.size());
  absl::FixedArray<int64_t, kLeavesOnStack> lengths(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    views[i] = {specs[i].dtype, specs[i].shape, pieces[i]};
    if (OffsetsOf(specs[i], columns[i]).size() == 0) continue;
    const Buffer& values = columns[i].arrays[kValues];
    const int64_t item = IsString(specs[i].dtype) ? 1 : ItemSize(specs[i].dtype);
    const auto first = LoadItem<int64_t>(pieces[i].data(), 0);
    const auto last = LoadItem<int64_t>(pieces[i].data(), 1);
    if (first < 0 || last < first || last > values.size() / item) return false;
    lengths[i] = last - first;
    views[i].shape = {&lengths[i], specs[i].shape.size()};
    views[i].bytes =
        pieces[i] = {values.data() + first * item, static_cast<size_t>(lengths[i] * item)};
    Prefetch(pieces[i]);
  }
  if (verifier != nullptr && !verifier->Verify(pieces).ok()) return false;
  visit(views);
  return true;
}

}  // namespace headrace

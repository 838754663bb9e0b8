#include "runtime/block.h"

namespace headrace {

Block Block::Slice(int64_t first, int64_t count) const {
  Block part = {count, {}, keys.Slice(first, count), origins.Slice(first, count)};
  part.columns.reserve(columns.size());
  for (const Column& column : columns) part.columns.push_back(column.Slice(first, count));
  return part;
}

int64_t Block::bytes() const {
  int64_t total = 0;
  for (const Column& column : columns) {
    total += column.values().size() + column.offsets().size() + column.shapes().size();
    if (!IsString(column.dtype())) continue;
    // Not the size of `chars`, which a slice shares with rows that are not here.
    for (const std::string_view item : column.values().span<std::string_view>()) {
      total += static_cast<int64_t>(item.size());
    }
  }
  return total;
}

}  // namespace headrace

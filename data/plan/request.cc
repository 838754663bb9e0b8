#include "data/plan/request.h"

#include <algorithm>

namespace headrace {

int64_t Request::end() const {
  if (rows.is_range()) return rows.first + rows.count;
  return *std::max_element(rows.list, rows.list + rows.count) + 1;
}

Request Request::Part(int64_t first, int64_t count) const {
  return {rows.is_range() ? Indices::Range(rows.first + first, count)
                          : Indices::List(rows.span().subspan(first, count)),
          chance, chances == nullptr ? nullptr : chances + first, origins};
}

Request RequestBuilder::Build(const Request& parent) const {
  const auto gap = [](int64_t row, int64_t next) { return next != row + 1; };
  const bool consecutive = std::adjacent_find(rows_.begin(), rows_.end(), gap) == rows_.end();
  return {consecutive ? Indices::Range(rows_.front(), size()) : Indices::List(rows_), first_,
          chances_.empty() ? nullptr : chances_.data(), parent.origins};
}

}  // namespace headrace

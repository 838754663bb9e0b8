#include "data/steps/subset.h"

#include "data/steps/reorder.h"

namespace headrace {

StatusOr<Block> SubsetStep::Gather(const Pass& pass, const Request& request) const {
  // After repeat, a cut is only positional.
  HR_ASSIGN_OR_RETURN(const bool fixed,
                      traits().shuffle_key && !traits().repeated ? MayLeaveOut(pass) : false);
  const Buffer list = ListRows(request);
  const std::span<int64_t> rows = list.span<int64_t>();
  if (fixed) {
    HR_ASSIGN_OR_RETURN(const int64_t length, Length(pass));
    Permute(rows, request, ~*traits().shuffle_key, length, /*spare_first=*/true);
  }
  const Buffer positions =
      traits().random || needs().keys ? Buffer::CopyOf(list.data(), list.size()) : Buffer();
  HR_RETURN_IF_ERROR(Locate(pass, rows));
  RequestBuilder located;
  for (int64_t i = 0; i < request.rows.count; ++i) {
    Chance chance = request.chance_of(i);
    if (fixed) chance.order = 0;
    const int64_t occurrence = positions.size() > 0 ? Occurrence(positions.data<int64_t>()[i]) : 0;
    located.Add(rows[i], occurrence == 0 ? chance : chance.Branch(~occurrence));
  }
  return input().Gather(pass, located.Build(request));
}

}  // namespace headrace

// Writes a store in one pass over its rows, with bounded memory.
#pragma once

#include "data/storage.h"
#include "data/store/draft.h"

namespace headrace::store {

// Leaves a whole store in `draft`, whose bytes do not depend on how the rows came in blocks. May
// throw AllocationError.
Status WriteStore(const Contents& contents, const StoreRequest& request, Draft& draft);

}  // namespace headrace::store

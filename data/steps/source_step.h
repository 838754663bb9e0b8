// Naming the source row behind a failure.
#pragma once

#include "data/plan/request.h"

namespace headrace {

// Adds "for line 18 of train.vi (read_text at main.py:3)" to `status`. `origins` is Block::origins,
// from a plan that is still bound.
Status WithOrigin(const Status& status, const Pass& pass, const Column& origins, int64_t row);

}  // namespace headrace

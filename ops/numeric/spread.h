// Broadcasting by copying, so that loops see only contiguous items.
#pragma once

#include <cstdint>

#include "runtime/column.h"

namespace headrace::ops {

// The items of `input` laid out like those of `output`, to whose rows its own rows broadcast. They
// are the input's own if it already has that layout.
Buffer Spread(const Column& input, const Column& output);

// The same, but it may be shorter, and then stands for itself repeated. A constant thus stays in
// the L1 cache, and is still long enough for vector loops. `output` has at least one item.
Buffer SpreadCyclic(const Column& input, const Column& output);

}  // namespace headrace::ops

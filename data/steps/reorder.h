// Permuting the rows of a request.
#pragma once

#include "data/plan/request.h"

namespace headrace {

// The request's rows, as int64 numbers that can be changed.
Buffer ListRows(const Request& request);

// Replaces each of `rows`, one for each in `request`, with its image in the permutation of `length`
// that `key` and that row's order pick. If `spare_first`, epoch 0's order leaves rows as they are.
void Permute(std::span<int64_t> rows, const Request& request, uint64_t key, int64_t length,
             bool spare_first = false);

}  // namespace headrace

// Datasets of arrays that are already in memory.
#pragma once

#include "data/dataset.h"

namespace headrace {

// The rows of each array's leading axis. The memory is shared, and needs no padding. Scalars and
// unequal lengths are a SpecError naming the leaves.
Dataset FromArrays(const Nest<Tensor>& arrays, Location location = Location::Here());

// The same for columns of any layout. The numbers of all columns are on one device.
Dataset FromColumns(const Nest<Column>& columns, Location location = Location::Here());

}  // namespace headrace

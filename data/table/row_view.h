// Finding one row of a table without copying it.
#pragma once

#include "data/table/table.h"

namespace headrace {

// Source::Show, for the row `run`. It shows numbers on the host, of fixed shape or rank 1, and
// scalar strings, if they are verified and sound.
bool ShowRow(const Table& table, Run run, RowVisitor visit);

}  // namespace headrace

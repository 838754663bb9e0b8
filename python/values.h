// Traced values and functions, as Python sees them.
#pragma once

#include "python/calls.h"
#include "runtime/trace.h"

namespace headrace::python {

// Tuples and dicts of Values, each a leaf or a ragged batch. Raises a failed Value's error.
nb::object ToPython(const Value& value);
Value ValueFromPython(nb::handle values);

// Calls `function` with the former, and expects the latter. For use inside Blocking.
TracedBody BodyOf(nb::handle function);

}  // namespace headrace::python

// Turning a function of Values into a FunctionDef.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/value.h"

namespace headrace {

using TracedBody = std::function<Value(const Value&)>;

struct Function {
  std::shared_ptr<const proto::FunctionDef> def;
  Spec result;
  // The resources behind every handle in `def`, those in nested functions too.
  std::vector<Held> captures;
  // Of a nested function: the enclosing function's values that it uses. They are its parameters
  // after those of the argument.
  std::vector<Value> closure;
};

// Calls `body` once, on this thread, with a symbolic argument. Its random ops are numbered from
// `first_draw`. An exception from `body` passes through.
StatusOr<Function> Trace(const Spec& argument, const TracedBody& body, int64_t first_draw,
                         Location location);

// For an op that takes a function. `body` may use the Values of the function being traced.
StatusOr<Function> TraceNested(const Spec& argument, const TracedBody& body, Location location);

// Whether this thread is inside a traced function.
bool IsTracing();

}  // namespace headrace

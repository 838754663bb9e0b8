#include "runtime/trace.h"

#include "runtime/graph.h"

namespace headrace {

StatusOr<Function> Trace(const Spec& argument, const TracedBody& body, int64_t first_draw,
                         Location location) {
  return Graph::Record(argument, body, false, first_draw, location);
}

StatusOr<Function> TraceNested(const Spec& argument, const TracedBody& body, Location location) {
  return Graph::Record(argument, body, true, 0, location);
}

bool IsTracing() { return Graph::Current() != nullptr; }

}  // namespace headrace

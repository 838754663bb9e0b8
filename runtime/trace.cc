#include "runtime/trace.h"

#include <algorithm>

#include "runtime/fingerprint.h"
#include "runtime/graph.h"

namespace headrace {

StatusOr<Function> Trace(const Spec& argument, const TracedBody& body, int64_t first_draw,
                         Location location) {
  return Graph::Record(argument, body, false, first_draw, location);
}

StatusOr<Function> TraceNested(const Spec& argument, const TracedBody& body, Location location) {
  return Graph::Record(argument, body, true, 0, location);
}

bool SameFunction(const Function& a, const Function& b) {
  const auto fingerprint = [](const Function& function, const Function& other) {
    proto::NodeDef node;
    AddAttrs({{"function", function.def}}, node);
    // Hashing is needed only where the two hold different objects.
    const auto same = [](const Held& x, const Held& y) { return x.resource == y.resource; };
    const bool shared = std::equal(function.captures.begin(), function.captures.end(),
                                   other.captures.begin(), other.captures.end(), same);
    return Fingerprint(node, shared ? std::span<const Held>() : function.captures,
                       Scrutiny::kIdentity);
  };
  return fingerprint(a, b) == fingerprint(b, a);
}

bool IsTracing() { return Graph::Current() != nullptr; }

}  // namespace headrace

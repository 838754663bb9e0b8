// A function while it is being traced. Only the tracer includes this.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/plan.pb.h"
#include "runtime/trace.h"

namespace headrace {

class Graph : public std::enable_shared_from_this<Graph> {
 public:
  // The innermost one on this thread, or null.
  static Graph* Current();

  // A nested graph may use the values of the current one.
  static StatusOr<Function> Record(const Spec& argument, const TracedBody& body, bool nested,
                                   int64_t first_draw, Location location);

  bool nested() const { return parent_ != nullptr; }
  // The ordinal of the next random op of the plan.
  int64_t NextDraw() { return nested() ? parent_->NextDraw() : next_draw_++; }

  // Adds `node`, whose op, attributes and location are set, and returns its outputs.
  StatusOr<std::vector<Symbol>> Add(proto::NodeDef node, const std::vector<Symbol>& inputs,
                                    const std::vector<TensorSpec>& outputs,
                                    const std::vector<Held>& captures);

 private:
  StatusOr<int> NumberOf(const Symbol& symbol);
  StatusOr<int> AddConstant(const Symbol& symbol);
  StatusOr<Function> Finish(const Value& result);

  Graph* parent_ = nullptr;
  Location location_;
  int64_t next_draw_ = 0;
  proto::FunctionDef def_;
  int values_ = 0;
  std::vector<Held> captures_;
  // Until Finish, closure_[i] has the number -1 - i.
  std::vector<Symbol> closure_;
  std::map<std::shared_ptr<const Tensor>, int> constants_;
};

}  // namespace headrace

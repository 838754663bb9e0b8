// Optimizing a plan and making it ready to run.
#pragma once

#include <optional>
#include <vector>

#include "data/plan/step.h"

namespace headrace {

// A copy of a plan in which adjacent maps are fused, nothing unread is computed, every function is
// compiled and every handle is resolved. Immutable and thread-safe.
class BoundPlan {
 public:
  // Each step is bound in its own runtime. With `private_runtime`, what each captures is resolved
  // there and then bound in the private one, and the result refers to no other.
  static StatusOr<BoundPlan> Bind(const StepPtr& plan,
                                  const std::optional<Runtime>& private_runtime = {});

  const Step& root() const { return *root_; }
  // Counts `runtime`, which `user` belongs to, among its runtimes. Fails if that is closed.
  Status CloseWith(const Runtime& runtime, const Culprit& user);
  // A ResourceError once any of its runtimes is closed.
  Status CheckOpen() const;
  // Fixes what variables and named datasets hold now.
  Pass BeginPass() const;
  void RefreshVariables(Pass& pass) const;

 private:
  StatusOr<StepPtr> BindStep(const Step& step, Needs needs,
                             const std::optional<Runtime>& private_runtime);

  StepPtr root_;
  std::vector<std::pair<Runtime, Culprit>> runtimes_;
  std::vector<ResourcePtr> replaceable_;
};

}  // namespace headrace

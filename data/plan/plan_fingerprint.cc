#include "data/plan/plan_fingerprint.h"

#include <map>

namespace headrace {
namespace {

class Walk {
 public:
  Walk(Scrutiny scrutiny, const Snapshots& snapshots)
      : scrutiny_(scrutiny), snapshots_(snapshots) {}

  StatusOr<std::string> Visit(const Step& step) {
    if (const auto known = seen_.find(&step); known != seen_.end()) return known->second;
    // Plans are rebuilt every epoch on the same first steps, whose data may be far away on a GPU.
    const bool remember = scrutiny_ == Scrutiny::kSketch;
    if (remember && step.sketch().ready()) return step.sketch().value();

    const Step::Recipe& recipe = step.recipe();
    StatusOr<std::string> text = Fingerprint(*recipe.def, recipe.captures, scrutiny_, snapshots_);
    if (!text.ok()) return Annotate(text.status(), Cat("in ", step.culprit()));
    for (const StepPtr& input : recipe.inputs) {
      HR_ASSIGN_OR_RETURN(const std::string digest, Visit(*input));
      *text += digest;
    }
    const std::string& digest = seen_[&step] = Digest(*text);
    if (remember) step.sketch().Offer(digest);
    return digest;
  }

 private:
  Scrutiny scrutiny_;
  const Snapshots& snapshots_;
  std::map<const Step*, std::string> seen_;
};

}  // namespace

StatusOr<std::string> Fingerprint(const Step& plan, Scrutiny scrutiny, const Snapshots& snapshots) {
  return CatchAllocation([&] { return Walk(scrutiny, snapshots).Visit(plan); });
}

}  // namespace headrace

// Giving blocks a looser spec.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "runtime/block.h"
#include "runtime/nest.h"

namespace headrace {

// Turns blocks of one spec into blocks of another that admits it, whose dict keys may be in another
// order.
class Conformer {
 public:
  // Nothing unless `to` admits `from`.
  static std::optional<Conformer> Make(const Spec& from, const Spec& to);

  // For each leaf of `to`, its number in `from`.
  const std::vector<int>& order() const { return order_; }
  Block operator()(Block block) const;

 private:
  Conformer(Spec to, std::vector<int> order) : to_(std::move(to)), order_(std::move(order)) {}

  Spec to_;
  std::vector<int> order_;
};

}  // namespace headrace

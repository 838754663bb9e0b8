#include "data/plan/conform.h"

namespace headrace {

std::optional<Conformer> Conformer::Make(const Spec& from, const Spec& to) {
  std::optional<std::vector<int>> order = to.structure()->Match(*from.structure());
  if (!order) return std::nullopt;
  for (size_t i = 0; i < order->size(); ++i) {
    if (!to.leaves()[i].Admits(from.leaves()[(*order)[i]])) return std::nullopt;
  }
  return Conformer(to, *std::move(order));
}

Block Conformer::operator()(Block block) const {
  const std::vector<Column> columns = std::exchange(block.columns, {});
  block.columns.reserve(columns.size());
  for (size_t i = 0; i < order_.size(); ++i) {
    block.columns.push_back(columns[order_[i]].Relaxed(to_.leaves()[i]));
  }
  return block;
}

}  // namespace headrace

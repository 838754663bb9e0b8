#include "runtime/nest.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "resources/fork_safe.h"

namespace headrace {
namespace {

bool MatchLeaves(const Structure& mine, const Structure& theirs, int first,
                 std::vector<int>& numbers) {
  if (&mine == &theirs) {
    for (int leaf = 0; leaf < mine.leaves(); ++leaf) numbers.push_back(first + leaf);
    return true;
  }
  const auto count = static_cast<int>(mine.children().size());
  if (mine.kind() != theirs.kind() || mine.kind() == Structure::Kind::kRagged ||
      count != theirs.children().size()) {
    return false;
  }
  for (int child = 0; child < count; ++child) {
    const int twin = mine.keys().empty() ? child : theirs.Find(mine.keys()[child]);
    if (twin < 0 || !MatchLeaves(*mine.children()[child], *theirs.children()[twin],
                                 first + theirs.first_leaf(twin), numbers)) {
      return false;
    }
  }
  return true;
}

Status CheckRagged(const Spec& spec) {
  const Structure& structure = *spec.structure();
  if (!structure.has_ragged()) return OkStatus();
  if (structure.kind() == Structure::Kind::kRagged && spec != RaggedSpec(structure.row())) {
    return SpecError("the parts of a ragged batch of ", structure.row(), " have the wrong types");
  }
  for (int child = 0; child < structure.children().size(); ++child) {
    HR_RETURN_IF_ERROR(CheckRagged(spec[child]));
  }
  return OkStatus();
}

}  // namespace

const Structure* Structure::Intern(Structure made) {
  made.first_leaves_ = {made.kind_ == Kind::kLeaf ? 1 : 0};
  made.has_ragged_ = made.kind_ == Kind::kRagged;
  for (const Structure* child : made.children_) {
    made.first_leaves_.push_back(made.first_leaves_.back() + child->leaves());
    made.depth_ = std::max(made.depth_, child->depth_ + 1);
    made.has_ragged_ |= child->has_ragged_;
  }
  using Key =
      std::tuple<Kind, std::vector<const Structure*>, std::vector<std::string>, std::string>;
  static auto& interned = *new std::map<Key, Structure>;
  Key key(made.kind_, made.children_, made.keys_, ToString(made.row_));
  std::lock_guard lock(RegistryMutex());
  return &interned.try_emplace(std::move(key), std::move(made)).first->second;
}

const Structure* Structure::Leaf() {
  static const Structure* const leaf = Intern({});
  return leaf;
}

const Structure* Structure::Tuple(std::vector<const Structure*> children) {
  Structure made;
  made.kind_ = Kind::kTuple;
  made.children_ = std::move(children);
  return Intern(std::move(made));
}

const Structure* Structure::Dict(std::vector<std::string> keys,
                                 std::vector<const Structure*> children) {
  Structure made;
  made.kind_ = Kind::kDict;
  made.keys_ = std::move(keys);
  made.children_ = std::move(children);
  return Intern(std::move(made));
}

const Structure* Structure::Ragged(const TensorSpec& row) {
  Structure made;
  made.kind_ = Kind::kRagged;
  made.keys_ = {"values", "offsets", "shapes"};
  made.children_.assign(3, Leaf());
  made.row_ = row;
  return Intern(std::move(made));
}

int Structure::Find(std::string_view key) const {
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  return found == keys_.end() ? -1 : static_cast<int>(found - keys_.begin());
}

std::string Structure::PathOf(int leaf) const {
  if (kind_ == Kind::kLeaf) return "";
  const auto child = std::upper_bound(first_leaves_.begin(), first_leaves_.end(), leaf) -
                     first_leaves_.begin() - 1;
  return Cat('[', keys_.empty() ? Cat(child) : Quote(keys_[child]), ']',
             children_[child]->PathOf(leaf - first_leaves_[child]));
}

std::string Structure::Format(std::span<const std::string> leaves) const {
  if (kind_ == Kind::kLeaf) return leaves.front();
  if (kind_ == Kind::kRagged) return Cat("ragged(", row_, ')');
  std::vector<std::string> parts;
  for (size_t child = 0; child < children_.size(); ++child) {
    parts.push_back(Cat(keys_.empty() ? "" : Quote(keys_[child]) + ": ",
                        children_[child]->Format(leaves.subspan(first_leaves_[child]))));
  }
  if (kind_ == Kind::kDict) return Cat('{', JoinText(parts), '}');
  return Cat('(', JoinText(parts), parts.size() == 1 ? ",)" : ")");
}

std::optional<std::vector<int>> Structure::Match(const Structure& other) const {
  std::vector<int> numbers;
  if (!MatchLeaves(*this, other, 0, numbers)) return std::nullopt;
  return numbers;
}

std::string ToString(const Spec& spec) {
  std::vector<std::string> leaves;
  for (const TensorSpec& leaf : spec.leaves()) leaves.push_back(ToString(leaf));
  return spec.structure()->Format(leaves);
}

Status CheckSpec(const Spec& spec) {
  if (spec.leaves().empty() || spec.leaves().size() > kMaxLeaves) {
    return SpecError("an element holds from 1 to ", kMaxLeaves, " values, not ",
                     spec.leaves().size());
  }
  if (spec.structure()->depth() > Structure::kMaxDepth) {
    return SpecError("an element nests at most ", Structure::kMaxDepth, " deep");
  }
  for (const TensorSpec& leaf : spec.leaves()) HR_RETURN_IF_ERROR(leaf.Check());
  return CheckRagged(spec);
}

Spec RaggedSpec(const TensorSpec& row) {
  return {Structure::Ragged(row),
          {{row.dtype, {kVaries}},
           {DType::kInt64, {kVaries}},
           {DType::kInt64, {kVaries, row.shape.rank()}}}};
}

}  // namespace headrace

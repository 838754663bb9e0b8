// Nested elements: a value, or a tuple or dict of elements.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "resources/shape.h"
#include "resources/status.h"

namespace headrace {

// How leaves nest, without the leaves, which are numbered depth first. Structures are interned
// and live for ever, so equal ones have equal addresses and cost nothing to pass around.
class Structure {
 public:
  // Stores hold these numbers.
  enum class Kind {
    kLeaf = 0,
    kTuple = 1,
    kDict = 2,
    // A ragged batch, as three leaves: its flat values, the int64 offsets of its rows into them,
    // and an int64 matrix of the rows' shapes. So columns never nest.
    kRagged = 3,
  };
  static constexpr int kMaxDepth = 32;

  static const Structure* Leaf();
  static const Structure* Tuple(std::vector<const Structure*> children);
  // Keeps the order of `keys`, which are distinct.
  static const Structure* Dict(std::vector<std::string> keys,
                               std::vector<const Structure*> children);
  static const Structure* Ragged(const TensorSpec& row);

  Kind kind() const { return kind_; }
  const std::vector<const Structure*>& children() const { return children_; }
  const std::vector<std::string>& keys() const { return keys_; }
  const TensorSpec& row() const { return row_; }  // of a ragged batch
  int leaves() const { return first_leaves_.back(); }
  int first_leaf(int child) const { return first_leaves_[child]; }
  int depth() const { return depth_; }
  bool has_ragged() const { return has_ragged_; }

  // The child with that key, or -1.
  int Find(std::string_view key) const;
  // How to reach a leaf, such as `[0]["label"]`; empty for a bare leaf.
  std::string PathOf(int leaf) const;
  // Written as in Python, with the given text for each leaf.
  std::string Format(std::span<const std::string> leaves) const;
  // If `other` differs at most in the order of dict keys: for each leaf here, its number there.
  std::optional<std::vector<int>> Match(const Structure& other) const;

 private:
  Structure() = default;
  static const Structure* Intern(Structure made);

  Kind kind_ = Kind::kLeaf;
  std::vector<const Structure*> children_;
  std::vector<std::string> keys_;
  TensorSpec row_;
  std::vector<int> first_leaves_;
  int depth_ = 0;
  bool has_ragged_ = false;
};

// A structure and its leaves. Asking for a part that is not there gives an empty tuple, and asking
// for the leaf of what is not one gives a default T: neither crashes.
template <typename T>
class Nest {
 public:
  Nest() = default;
  Nest(T leaf)  // NOLINT(google-explicit-constructor): a leaf is an element
      : structure_(Structure::Leaf()), leaves_{std::move(leaf)} {}
  Nest(const Structure* structure, std::vector<T> leaves)
      : structure_(structure), leaves_(std::move(leaves)) {}

  static Nest Tuple(const std::vector<Nest>& parts) {
    std::vector<const Structure*> children;
    std::vector<T> leaves;
    for (const Nest& part : parts) part.AppendTo(children, leaves);
    return {Structure::Tuple(std::move(children)), std::move(leaves)};
  }
  // The keys must be distinct.
  static Nest Dict(const std::vector<std::pair<std::string, Nest>>& parts) {
    std::vector<std::string> keys;
    std::vector<const Structure*> children;
    std::vector<T> leaves;
    for (const auto& [key, part] : parts) {
      keys.push_back(key);
      part.AppendTo(children, leaves);
    }
    return {Structure::Dict(std::move(keys), std::move(children)), std::move(leaves)};
  }

  const Structure* structure() const {
    const bool whole = structure_ != nullptr && structure_->leaves() == leaves_.size();
    return whole ? structure_ : Structure::Tuple({});
  }
  const std::vector<T>& leaves() const { return leaves_; }
  bool is_leaf() const { return structure()->kind() == Structure::Kind::kLeaf; }

  const T& operator*() const {
    static const T& none = *new T();
    return is_leaf() ? leaves_.front() : none;
  }
  const T* operator->() const { return &**this; }

  Nest operator[](int child) const {
    if (child < 0 || child >= structure()->children().size()) return {};
    const auto first = leaves_.begin() + structure_->first_leaf(child);
    const Structure* part = structure_->children()[child];
    return {part, {first, first + part->leaves()}};
  }
  Nest operator[](std::string_view key) const { return (*this)[structure()->Find(key)]; }

  // A tuple or dict like this one, with `transform` of each child.
  template <typename Transform>
  Nest MapChildren(const Transform& transform) const {
    std::vector<const Structure*> children;
    std::vector<T> leaves;
    for (int child = 0; child < structure()->children().size(); ++child) {
      transform((*this)[child]).AppendTo(children, leaves);
    }
    return {structure()->kind() == Structure::Kind::kTuple
                ? Structure::Tuple(std::move(children))
                : Structure::Dict(structure()->keys(), std::move(children)),
            std::move(leaves)};
  }

  bool operator==(const Nest& other) const {
    return structure() == other.structure() && leaves_ == other.leaves_;
  }

 private:
  void AppendTo(std::vector<const Structure*>& children, std::vector<T>& leaves) const {
    children.push_back(structure());
    leaves.insert(leaves.end(), leaves_.begin(), leaves_.end());
  }

  const Structure* structure_ = nullptr;
  std::vector<T> leaves_;
};

// The type and shape at each leaf of an element.
using Spec = Nest<TensorSpec>;

// `{"id": int64, "tokens": int64[None]}`
std::string ToString(const Spec& spec);

// An element has from 1 to kMaxLeaves leaves of valid shapes, at most Structure::kMaxDepth deep.
inline constexpr int kMaxLeaves = 100'000;
Status CheckSpec(const Spec& spec);

// The spec of a ragged batch of `row`s.
Spec RaggedSpec(const TensorSpec& row);

}  // namespace headrace

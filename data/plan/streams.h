// What the streams of most steps are made of.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "data/plan/step.h"

namespace headrace {

// What Stream::Next returns.
using Claim = StatusOr<std::optional<Task>>;

inline Claim NothingYet() { return Task(); }
inline Claim Ready(Block block) {
  if (block.rows == 0) return NothingYet();
  return [block = std::move(block)]() { return Outcome{block}; };
}

// For a step that keeps no state: extends each of `input`'s tasks with `transform`, which is given
// at least one row and whose rows succeed or fail each on its own.
using Transform = std::function<StatusOr<Block>(const Block&)>;
std::unique_ptr<Stream> Transformed(std::unique_ptr<Stream> input, Transform transform);

// For a step that must see its input's rows before it knows what comes next. `next` is called as
// Stream::Next, with a window over the input. It pulls at most once, and no more rows than it
// needs.
using Puller = std::function<Claim(Window& input, int64_t rows)>;
std::unique_ptr<Stream> Stateful(const Step& input, const Pass& pass, Chance chance, Puller next);

// The input's rows, in morsels sized for the work that follows rather than the work before.
std::unique_ptr<Stream> Resized(const Step& input, const Pass& pass, Chance chance);

}  // namespace headrace

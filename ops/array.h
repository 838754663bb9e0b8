// Indexing, joining, reshaping and padding, with NumPy's meaning. See docs/arrays.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/value.h"

namespace headrace::ops {

using Axes = std::vector<int64_t>;

// Values, or a braced list of Values and literals.
struct Operands {
  // NOLINTBEGIN(google-explicit-constructor)
  Operands(std::vector<Value> values, Location location = Location::Here())
      : values(std::move(values)), location(location) {}
  Operands(std::initializer_list<Operand> operands, Location location = Location::Here());
  // NOLINTEND(google-explicit-constructor)

  // `first`, then these.
  std::vector<Value> After(const Operand& first) const;

  std::vector<Value> values;
  Location location;
};

// Python's start:stop:step. What is left out is open, so Range() is the whole axis.
struct Range {
  std::optional<Operand> start;
  std::optional<Operand> stop;
  std::optional<Operand> step;
};
inline constexpr struct NewAxis {
} kNewAxis;
inline constexpr struct Ellipsis {
} kEllipsis;

// One subscript: an integer, an integer array, a bool mask, a Range, kNewAxis or kEllipsis.
struct IndexItem {
  // NOLINTBEGIN(google-explicit-constructor)
  template <typename T, std::enable_if_t<std::is_convertible_v<T, Operand>, int> = 0>
  IndexItem(const T& index) : form("i"), operands{Operand(index).value} {}
  IndexItem(const Range& range);
  IndexItem(NewAxis) : form("None") {}
  IndexItem(Ellipsis) : form("...") {}
  // NOLINTEND(google-explicit-constructor)

  std::string form;
  std::vector<Value> operands;
};

// Index(x, {Range{.stop = -1}, kEllipsis, 0}) is x[:-1, ..., 0].
Value Index(const Operand& x, const std::vector<IndexItem>& items);
// Slice(x, {.start = 1}) is x[1:].
inline Value Slice(const Operand& x, const Range& range) { return Index(x, {range}); }
inline Value Slice(const Operand& x, const Operand& start, const Operand& stop) {
  return Slice(x, {start, stop});
}
// Unlike Index, it refuses a negative index.
inline Value Gather(const Operand& params, const Operand& indices, int64_t axis = 0) {
  return Apply("gather", {params.value, indices.value}, {{"axis", axis}}, params.location);
}

inline Value Stack(const Operands& parts, int64_t axis = 0) {
  return Apply("stack", parts.values, {{"axis", axis}}, parts.location);
}
inline Value Concat(const Operands& parts, int64_t axis = 0) {
  return Apply("concat", parts.values, {{"axis", axis}}, parts.location);
}

// These two are constants if the dimensions are fixed.
inline Value ShapeOf(const Operand& x) { return Apply("shape", {x.value}, {}, x.location); }
// The size of the leading axis, or the characters of a scalar string.
inline Value Length(const Operand& x) { return Apply("length", {x.value}, {}, x.location); }

// One dimension may be -1.
inline Value Reshape(const Operand& x, const Operands& dims) {
  return Apply("reshape", dims.After(x), {}, x.location);
}
inline Value ExpandDims(const Operand& x, int64_t axis) {
  return Apply("expand_dims", {x.value}, {{"axis", axis}}, x.location);
}
// In these, no axes means NumPy's default.
Value Squeeze(const Operand& x, const Axes& axes = {});
Value Transpose(const Operand& x, const Axes& axes = {});
Value Flip(const Operand& x, const Axes& axes = {});
Value Roll(const Operand& x, const Operand& shift, const Axes& axes = {});

inline Value BroadcastTo(const Operand& x, const Operands& dims) {
  return Apply("broadcast_to", dims.After(x), {}, x.location);
}
inline Value Tile(const Operand& x, const std::vector<int64_t>& reps) {
  return Apply("tile", {x.value}, {{"reps", reps}}, x.location);
}
inline Value Full(const Operands& dims, const Operand& value) {
  return Apply("full", dims.After(value), {}, value.location);
}
inline Value Arange(const Operand& start, const Operand& stop, const Operand& step = 1) {
  return Apply("arange", {start.value, stop.value, step.value}, {}, start.location);
}
inline Value OneHot(const Operand& indices, int64_t depth, DType dtype = DType::kFloat32) {
  return Apply("one_hot", {indices.value}, {{"depth", depth}, {"dtype", dtype}}, indices.location);
}

// Stable, with NaN last.
inline Value Sort(const Operand& x, int64_t axis = -1) {
  return Apply("sort", {x.value}, {{"axis", axis}}, x.location);
}
inline Value Argsort(const Operand& x, int64_t axis = -1) {
  return Apply("argsort", {x.value}, {{"axis", axis}}, x.location);
}

// Pads the end of the leading axis. A longer value is an error.
inline Value PadTo(const Operand& x, int64_t length, const Operand& value = 0) {
  return Apply("pad_to", {x.value, value.value}, {{"length", length}}, x.location);
}
// `widths` holds a width before and one after for each axis. `mode` is "constant", "edge",
// "reflect", "symmetric" or "wrap".
inline Value Pad(const Operand& x, const std::vector<int64_t>& widths,
                 std::string_view mode = "constant", const Operand& value = 0) {
  return Apply("pad", {x.value, value.value}, {{"widths", widths}, {"mode", mode}}, x.location);
}

}  // namespace headrace::ops

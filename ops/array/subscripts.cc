#include "ops/array/subscripts.h"

#include <string_view>

namespace headrace::ops {
namespace {

using Kind = Subscript::Kind;

// Reads one item other than "...", whose operands start at `next`.
StatusOr<Subscript> ParseItem(std::string_view item, const Call& call, int& next) {
  if (item == "None") return Subscript{.kind = Kind::kNewAxis, .axes = 0};
  if (std::count(item.begin(), item.end(), 'i') > call.arity() - next) {
    return SpecError("subscript ", Quote(item), " lacks an operand");
  }
  if (item == "i") {
    const TensorSpec& spec = call.spec(next);
    if (spec.dtype == DType::kBool) {
      return Subscript{.kind = Kind::kMask, .axes = spec.shape.rank(), .operand = next++};
    }
    if (!IsInteger(spec.dtype))
      return SpecError("an index is made of integers or bools, not ", spec);
    return Subscript{.kind = spec.shape.empty() ? Kind::kInteger : Kind::kArray, .operand = next++};
  }
  Subscript slice;
  int* const bounds[] = {&slice.start, &slice.stop, &slice.step};
  int part = 0;
  for (const char letter : item) {
    if (letter == ':' && part < 2) {
      ++part;
    } else if (letter != 'i' || *bounds[part] != Subscript::kOmitted) {
      return SpecError(Quote(item), " is not a subscript");
    } else if (!IsInteger(call.dtype(next)) || !call.spec(next).shape.empty()) {
      return SpecError("a slice's bound must be an integer scalar, not ", call.spec(next));
    } else {
      *bounds[part] = next++;
    }
  }
  if (part == 0) return SpecError("a subscript cannot be empty");
  return slice;
}

// Numbers the axes. As in NumPy, the shape that arrays pick stands in their place if they are all
// `adjacent`, and otherwise comes first.
void PlaceAxes(const Call& call, bool adjacent, Subscripts& subscripts) {
  for (const Subscript& subscript : subscripts.list) {
    const int rank = subscript.kind == Kind::kArray  ? call.spec(subscript.operand).shape.rank()
                     : subscript.kind == Kind::kMask ? 1
                                                     : 0;
    subscripts.picked_rank = std::max(subscripts.picked_rank, rank);
  }
  bool placed = !adjacent;
  subscripts.out_rank = placed ? subscripts.picked_rank : 0;
  int axis = 0;
  for (Subscript& subscript : subscripts.list) {
    subscript.axis = axis;
    axis += subscript.axes;
    if (subscript.operand == Subscript::kOmitted) {
      subscript.out_axis = subscripts.out_rank++;
    } else if (!std::exchange(placed, true)) {
      subscripts.picked_axis = subscripts.out_rank;
      subscripts.out_rank += subscripts.picked_rank;
    }
  }
}

}  // namespace

StatusOr<Subscripts> Subscripts::Parse(const std::vector<std::string>& items, const Call& call) {
  if (call.arity() == 0) return SpecError("there is nothing to index");
  Subscripts parsed;
  std::optional<size_t> ellipsis;
  int next = 1;
  int axes = 0;
  int runs = 0;  // of consecutive integers, arrays and masks
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i] == "...") {
      if (std::exchange(ellipsis, i)) return SpecError("an index can have only one ellipsis");
      continue;
    }
    HR_ASSIGN_OR_RETURN(const Subscript subscript, ParseItem(items[i], call, next));
    parsed.list.push_back(subscript);
    axes += subscript.axes;
    if (items[i] == "i" && (i == 0 || items[i - 1] != "i")) ++runs;
  }
  if (next < call.arity()) return SpecError("operand ", next, " belongs to no subscript");
  const int rank = call.spec(0).shape.rank();
  if (axes > rank) {
    return IndexError("too many indices: ", axes, " for ", call.spec(0), ", which has ", rank,
                      " dimensions");
  }
  parsed.list.insert(parsed.list.begin() + ellipsis.value_or(parsed.list.size()), rank - axes,
                     Subscript());
  PlaceAxes(call, runs <= 1, parsed);
  return parsed;
}

}  // namespace headrace::ops

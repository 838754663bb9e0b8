// The least and greatest items along axes, and where they are. NaN wins, as in NumPy.
#include <algorithm>

#include "ops/numeric/cast.h"
#include "ops/numeric/fold.h"

namespace headrace::ops {
namespace {

template <typename Functor>
StatusOr<Lowered> LowerExtreme(const Call& call) {
  HR_RETURN_IF_ERROR(CheckNumbers(call.dtype(0)));
  return ViaFloat32(call, [](const Call& wide) {
    const Pass pass = kBoolsAndNumbers.Visit(
        wide.dtype(0), []<typename T>(T) -> Pass { return FoldOf<Functor, T>::Pass; });
    return LowerReduction(wide, {wide.dtype(0), pass, pass, /*needs_items=*/true});
  });
}
const RegisterOp kMin("min", {.operands = 1}, LowerExtreme<scalar::Minimum>);
const RegisterOp kMax("max", {.operands = 1}, LowerExtreme<scalar::Maximum>);

template <typename Functor>
StatusOr<Lowered> LowerTruth(const Call& call) {
  if (call.dtype(0) != DType::kBool) return Lowered::Convert({DType::kBool});
  constexpr Pass kPass = FoldOf<Functor, bool>::Pass;
  return LowerReduction(call, {DType::kBool, kPass, kPass});
}
const RegisterOp kAll("all", {.operands = 1}, LowerTruth<scalar::Minimum>);
const RegisterOp kAny("any", {.operands = 1}, LowerTruth<scalar::Maximum>);

// The first position of the extreme item.
template <typename Extreme, typename T>
int64_t FindExtreme(const Stored<T>* in, int64_t count, int64_t stride) {
  T best = in[0];
  if (stride == 1 && count >= 64) {
    FoldOf<Extreme, T>::Pass(reinterpret_cast<const char*>(in), {1, count, 1},
                             reinterpret_cast<char*>(&best));
    if (!IsNan(best))
      return std::find_if(in, in + count, [&](T item) { return item == best; }) - in;
    best = in[0];
  }
  int64_t position = 0;
  for (int64_t i = 0; i < count; ++i) {
    const T item = in[i * stride];
    if (IsNan(item)) return i;
    if (std::is_same_v<Extreme, scalar::Minimum> ? item < best : item > best) {
      best = item;
      position = i;
    }
  }
  return position;
}

template <typename Extreme, typename T>
void FindExtremes(const char* from, Extent extent, char* to) {
  const auto* in = reinterpret_cast<const Stored<T>*>(from);
  auto* out = reinterpret_cast<int64_t*>(to);
  for (int64_t part = 0; part < extent.outer; ++part, in += extent.count * extent.inner) {
    for (int64_t i = 0; i < extent.inner; ++i) {
      *out++ = FindExtreme<Extreme, T>(in + i, extent.count, extent.inner);
    }
  }
}

template <typename Extreme>
StatusOr<Lowered> LowerPosition(const Call& call) {
  HR_RETURN_IF_ERROR(CheckNumbers(call.dtype(0)));
  HR_RETURN_IF_ERROR(call.attrs.Int("axis", 0).status());  // one at most
  return ViaFloat32(call, [](const Call& wide) {
    const Pass pass = kBoolsAndNumbers.Visit(
        wide.dtype(0), []<typename T>(T) -> Pass { return FindExtremes<Extreme, T>; });
    return LowerReduction(wide, {.result = DType::kInt64, .first = pass, .needs_items = true});
  });
}
const RegisterOp kArgMin("argmin", {.operands = 1}, LowerPosition<scalar::Minimum>);
const RegisterOp kArgMax("argmax", {.operands = 1}, LowerPosition<scalar::Maximum>);

}  // namespace
}  // namespace headrace::ops

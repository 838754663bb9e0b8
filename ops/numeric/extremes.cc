// The least and greatest items along axes, and where they are. NaN wins, as in NumPy.
#include <functional>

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

// The first position of the best item.
template <typename Better, typename T>
int64_t FindBest(const Stored<T>* in, int64_t count, int64_t stride) {
  int64_t position = 0;
  T best = in[0];
  for (int64_t i = 0; i < count; ++i) {
    const T item = in[i * stride];
    if (IsNan(item)) return i;
    if (Better()(item, best)) {
      best = item;
      position = i;
    }
  }
  return position;
}

template <typename Better, typename T>
void FindEachBest(const char* from, Extent extent, char* to) {
  const auto* in = reinterpret_cast<const Stored<T>*>(from);
  auto* out = reinterpret_cast<int64_t*>(to);
  for (int64_t part = 0; part < extent.outer; ++part, in += extent.count * extent.inner) {
    for (int64_t i = 0; i < extent.inner; ++i) {
      *out++ = FindBest<Better, T>(in + i, extent.count, extent.inner);
    }
  }
}

template <typename Better>
StatusOr<Lowered> LowerPosition(const Call& call) {
  HR_RETURN_IF_ERROR(CheckNumbers(call.dtype(0)));
  HR_RETURN_IF_ERROR(call.attrs.Int("axis", 0).status());  // one at most
  return ViaFloat32(call, [](const Call& wide) {
    const Pass pass = kBoolsAndNumbers.Visit(
        wide.dtype(0), []<typename T>(T) -> Pass { return FindEachBest<Better, T>; });
    return LowerReduction(wide, {.result = DType::kInt64, .first = pass, .needs_items = true});
  });
}
const RegisterOp kArgMin("argmin", {.operands = 1}, LowerPosition<std::less<>>);
const RegisterOp kArgMax("argmax", {.operands = 1}, LowerPosition<std::greater<>>);

}  // namespace
}  // namespace headrace::ops

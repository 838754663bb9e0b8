#include "runtime/vectorized.h"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/vectorized.cc"
#include "hwy/foreach_target.h"  // before highway.h
#include "hwy/highway.h"

namespace headrace::HWY_NAMESPACE {

VectorWidth TargetWidth() {
  // Better targets have lower numbers, and x86's are the lowest.
  if (HWY_TARGET <= HWY_AVX3) return VectorWidth::kAvx512;
  return HWY_TARGET == HWY_AVX2 ? VectorWidth::kAvx2 : VectorWidth::kBaseline;
}

}  // namespace headrace::HWY_NAMESPACE

#if HWY_ONCE
namespace headrace {

HWY_EXPORT(TargetWidth);

VectorWidth BestVectorWidth() { return HWY_DYNAMIC_DISPATCH(TargetWidth)(); }

}  // namespace headrace
#endif

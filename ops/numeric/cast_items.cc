#include "ops/numeric/cast_items.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "ops/numeric/loop.h"
#include "ops/numeric/types.h"

namespace headrace::ops {
namespace {

using enum DType;

// The lowest integer stands for whatever does not fit.
template <typename Signed, typename Float>
HR_HOST_DEVICE Signed Truncate(Float x) {
  constexpr auto kLowest = static_cast<Float>(std::numeric_limits<Signed>::min());
  return static_cast<Signed>(std::fabs(x) < -kLowest ? x : kLowest);
}

template <typename To>
struct CastTo {
  template <typename From>
  HR_HOST_DEVICE To operator()(From x) const {
    if constexpr (std::is_same_v<From, bool>) {
      return x ? To(1) : To(0);
    } else if constexpr (std::is_integral_v<From> || !IsInteger(DTypeOf<To>())) {
      return static_cast<To>(x);
    } else if constexpr (std::is_same_v<To, uint64_t>) {
      constexpr From kHalf = 0x1p63;
      const To low = Truncate<int64_t>(x >= kHalf ? x - kHalf : x);
      return x >= kHalf ? low ^ (To{1} << 63) : low;
    } else if constexpr (sizeof(To) == 8 || std::is_same_v<To, uint32_t>) {
      return static_cast<To>(Truncate<int64_t>(x));
    } else {
      return static_cast<To>(Truncate<int32_t>(x));
    }
  }
};

// Of Eigen's four conversions, the two that vectorize are used.
struct WidenFloat16 {
  HR_HOST_DEVICE float operator()(uint16_t bits) const {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
  }
};

struct WidenBFloat16 {
  HR_HOST_DEVICE float operator()(uint16_t bits) const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
};

struct NarrowToFloat16 {
  HR_HOST_DEVICE uint16_t operator()(float x) const {
    const auto bits = [](float number) { return std::bit_cast<uint32_t>(number); };
    const float size = std::fabs(x) < 0x1p16F ? std::fabs(x) : 0x1p16F;  // which becomes infinity
    const uint32_t power = std::max(bits(size) & bits(INFINITY), bits(0x1p-14F));
    // Adding this rounds off the 13 bits that are dropped, and leaves the rest at the bottom.
    const float rounder = std::bit_cast<float>(power) * 0x1p13F;
    const uint32_t half = ((power - bits(0x1p-14F)) >> 13) + (bits(size + rounder) - bits(rounder));
    return (bits(x) >> 31 << 15) | (IsNan(x) ? 0x7E00 : half);
  }
};

struct NarrowToBFloat16 {
  HR_HOST_DEVICE uint16_t operator()(float x) const {
    return Eigen::numext::bit_cast<uint16_t>(Eigen::bfloat16(x));
  }
};

// Rounds to odd, after which rounding to float16 is as good as rounding once.
struct RoundToOdd {
  HR_HOST_DEVICE float operator()(double x) const {
    constexpr uint64_t kDropped = (uint64_t{1} << 29) - 1;
    const auto bits = std::bit_cast<uint64_t>(x);
    return static_cast<float>(
        std::bit_cast<double>((bits | ((bits & kDropped) + kDropped)) & ~kDropped));
  }
};

// One of the types is float32 if the other is a half.
Loop FindLoop(DType from, DType to) {
  if (from == kFloat16) return kLoop<WidenFloat16, uint16_t>;
  if (from == kBFloat16) return kLoop<WidenBFloat16, uint16_t>;
  if (to == kFloat16) return kLoop<NarrowToFloat16, float>;
  if (to == kBFloat16) return kLoop<NarrowToBFloat16, float>;
  return kBoolsAndNumbers.Visit(from, [&]<typename From>(From) {
    return kBoolsAndNumbers.Visit(to, []<typename To>(To) {
      // Where the sign of the result changes no bit, one loop serves both.
      if constexpr (IsSigned(DTypeOf<To>()) && (std::is_integral_v<From> || sizeof(To) < 4)) {
        return kLoop<CastTo<std::make_unsigned_t<To>>, From>;
      } else {
        return kLoop<CastTo<To>, From>;
      }
    });
  });
}

}  // namespace

void CastItems(DType from, const char* in, DType to, char* out, int64_t count) {
  if (from == to) {
    std::copy_n(in, count * ItemSize(from), out);
    return;
  }
  if (from == kFloat32 || to == kFloat32 || (!IsHalf(from) && !IsHalf(to))) {
    return FindLoop(from, to).Run({in}, out, count);
  }
  const Loop first =
      from == kFloat64 && to == kFloat16 ? kLoop<RoundToOdd, double> : FindLoop(from, kFloat32);
  const Loop second = FindLoop(kFloat32, to);
  constexpr int64_t kChunk = 1024;
  alignas(64) char floats[kChunk * sizeof(float)];
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t size = std::min(kChunk, count - done);
    first.Run({in + done * ItemSize(from)}, floats, size);
    second.Run({floats}, out + done * ItemSize(to), size);
  }
}

}  // namespace headrace::ops

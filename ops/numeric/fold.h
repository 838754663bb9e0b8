// Lifts an associative functor to a reduction's Pass.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "ops/numeric/functors.h"
#include "ops/numeric/loop.h"
#include "ops/numeric/reduction.h"

namespace headrace::ops {

// Reads items of type In, combines them as Total, and writes Out.
template <typename Functor, typename In, typename Total = In, typename Out = Total>
class FoldOf {
 public:
  static void Pass(const char* in, Extent extent, char* out) {
    Vectorized<Run>(reinterpret_cast<const Stored<In>*>(in), extent,
                    reinterpret_cast<Stored<Out>*>(out));
  }

 private:
  using Lane = Stored<Total>;
  static constexpr int64_t kLanes = 256;

  static constexpr Lane Identity() {
    using Limits = std::numeric_limits<Total>;
    if constexpr (std::is_same_v<Functor, scalar::Add>) return 0;
    if constexpr (std::is_same_v<Functor, scalar::Multiply>) return 1;
    constexpr bool kLeast = std::is_same_v<Functor, scalar::Minimum>;
    if constexpr (Limits::has_infinity) return kLeast ? Limits::infinity() : -Limits::infinity();
    return kLeast ? Limits::max() : Limits::lowest();
  }

  template <typename Item>
  static void Combine(Lane* __restrict lanes, const Stored<Item>* __restrict items, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      lanes[i] = Functor()(lanes[i], static_cast<Lane>(static_cast<Item>(items[i])));
    }
  }

  // Reduces `width` neighbouring columns of a matrix. A narrow one has several of its rows laid
  // side by side, so that the lanes fill vectors.
  static void Columns(const Stored<In>* in, int64_t count, int64_t inner, int64_t width,
                      Stored<Out>* out) {
    int64_t abreast =
        std::bit_floor<uint64_t>(std::max<int64_t>(1, std::min(count / 4, kLanes / inner)));
    Lane lanes[kLanes];
    std::fill_n(lanes, abreast * width, Identity());
    for (int64_t i = 0; i < count; i += abreast) {
      Combine<In>(lanes, in + i * inner, std::min(abreast, count - i) * width);
    }
    for (abreast /= 2; abreast > 0; abreast /= 2) {
      Combine<Lane>(lanes, lanes + abreast * width, abreast * width);
    }
    std::copy_n(lanes, width, out);
  }

  static void Run(const Stored<In>* in, Extent extent, Stored<Out>* out) {
    const auto [outer, count, inner] = extent;
    if (inner == 1 && (std::is_integral_v<Total> || count < 64)) {
      for (int64_t part = 0; part < outer; ++part, in += count) {
        Lane total = Identity();
        for (int64_t i = 0; i < count; ++i) {
          total = Functor()(total, static_cast<Lane>(static_cast<In>(in[i])));
        }
        out[part] = total;
      }
      return;
    }
    for (int64_t part = 0; part < outer; ++part, in += count * inner, out += inner) {
      for (int64_t first = 0; first < inner; first += kLanes) {
        Columns(count == 0 ? in : in + first, count, inner, std::min(kLanes, inner - first),
                out + first);
      }
    }
  }
};

}  // namespace headrace::ops

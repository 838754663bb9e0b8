// The scalar functors that more than one family of ops uses. On bools, Add and Maximum are "or",
// and Multiply and Minimum are "and".
#pragma once

#include <cmath>

#include "ops/numeric/types.h"

namespace headrace::ops::scalar {

struct Add {
  template <typename T>
  HR_HOST_DEVICE T operator()(T a, T b) const {
    return Wrapping(a) + Wrapping(b);
  }
};

struct Multiply {
  template <typename T>
  HR_HOST_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(Wrapping(a) * Wrapping(b));
  }
};

// These two propagate NaN.
struct Maximum {
  template <typename T>
  HR_HOST_DEVICE T operator()(T a, T b) const {
    const T larger = a > b ? a : b;
    return IsNan(a) ? a : larger;
  }
};

struct Minimum {
  template <typename T>
  HR_HOST_DEVICE T operator()(T a, T b) const {
    const T smaller = a < b ? a : b;
    return IsNan(a) ? a : smaller;
  }
};

struct Absolute {
  template <typename T>
  HR_HOST_DEVICE T operator()(T x) const {
    if constexpr (std::is_floating_point_v<T>) {
      return std::fabs(x);
    } else {
      return IsNegative(x) ? static_cast<T>(-Wrapping(x)) : x;
    }
  }
};

}  // namespace headrace::ops::scalar

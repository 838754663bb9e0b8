// Circular and hyperbolic functions.
#include <cmath>
#include <concepts>
#include <numbers>

#include "ops/numeric/elementary.h"
#include "ops/numeric/ufunc.h"

namespace headrace::ops {
namespace {

constexpr double SineCoefficient(int k) {
  return (k % 2 == 0 ? 1 : -1) * elementary::InverseFactorial(2 * k + 1);
}

// float32 is computed in float64, where taking off a multiple of pi loses nothing that matters.
template <bool kCosine>
struct Sinusoid {
  HR_HOST_DEVICE float operator()(float x) const {
    constexpr double kPiHigh = 0x1.921fb5p+1;  // times a number of half turns, this is exact
    constexpr double kPiLow = 0x1.110b4611a6263p-25;
    constexpr double kPhase = kCosine ? 0.5 : 0;
    const auto [count, whole] = elementary::RoundedPower(x * std::numbers::inv_pi + kPhase);
    const double rest = (x - (whole - kPhase) * kPiHigh) - (whole - kPhase) * kPiLow;
    const double sine = rest * elementary::Series<SineCoefficient, 0, 6>(rest * rest);
    return static_cast<float>((count & 1) != 0 ? -sine : sine);
  }
  HR_HOST_DEVICE double operator()(double x) const { return Rare(x); }

  template <std::same_as<float> T>
  HR_HOST_DEVICE static bool Covers(T x) {
    return std::fabs(x) < 0x1p24F;
  }
  HR_HOST_DEVICE static auto Rare(auto x) { return kCosine ? std::cos(x) : std::sin(x); }
};
const RegisterOp kSin = Ufunc("sin", Unary<Sinusoid<false>>(kFloats));
const RegisterOp kCos = Ufunc("cos", Unary<Sinusoid<true>>(kFloats));

struct Tan : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::tan(x); }
};
const RegisterOp kTan = Ufunc("tan", Unary<Tan>(kFloats));

struct Arcsin : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::asin(x); }
};
const RegisterOp kArcsin = Ufunc("arcsin", Unary<Arcsin>(kFloats));

struct Arccos : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::acos(x); }
};
const RegisterOp kArccos = Ufunc("arccos", Unary<Arccos>(kFloats));

struct Arctan : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::atan(x); }
};
const RegisterOp kArctan = Ufunc("arctan", Unary<Arctan>(kFloats));

struct Arctan2 : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto y, auto x) const { return std::atan2(y, x); }
};
const RegisterOp kArctan2 = Ufunc("arctan2", Binary<Arctan2>(kFloats));

struct Tanh {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Tanh(x); }
};
const RegisterOp kTanh = Ufunc("tanh", Unary<Tanh>(kFloats));

struct Sinh : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::sinh(x); }
};
const RegisterOp kSinh = Ufunc("sinh", Unary<Sinh>(kFloats));

struct Cosh : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::cosh(x); }
};
const RegisterOp kCosh = Ufunc("cosh", Unary<Cosh>(kFloats));

struct Arcsinh : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::asinh(x); }
};
const RegisterOp kArcsinh = Ufunc("arcsinh", Unary<Arcsinh>(kFloats));

struct Arccosh : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::acosh(x); }
};
const RegisterOp kArccosh = Ufunc("arccosh", Unary<Arccosh>(kFloats));

struct Arctanh : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::atanh(x); }
};
const RegisterOp kArctanh = Ufunc("arctanh", Unary<Arctanh>(kFloats));

struct Radians {
  HR_HOST_DEVICE auto operator()(auto x) const {
    return x * (std::numbers::pi_v<decltype(x)> / 180);
  }
};
const RegisterOp kRadians = Ufunc("radians", Unary<Radians>(kFloats));
const RegisterOp kDeg2Rad = Ufunc("deg2rad", Unary<Radians>(kFloats));

struct Degrees {
  HR_HOST_DEVICE auto operator()(auto x) const {
    return x * (180 / std::numbers::pi_v<decltype(x)>);
  }
};
const RegisterOp kDegrees = Ufunc("degrees", Unary<Degrees>(kFloats));
const RegisterOp kRad2Deg = Ufunc("rad2deg", Unary<Degrees>(kFloats));

}  // namespace
}  // namespace headrace::ops

// Logarithms and exponentials.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/numeric/elementary.h"
#include "ops/numeric/ufunc.h"

namespace headrace::ops {
namespace {

struct Log {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Log(x); }
};
const RegisterOp kLog = Ufunc("log", Unary<Log>(kFloats));

struct Log2 {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Log2(x); }
};
const RegisterOp kLog2 = Ufunc("log2", Unary<Log2>(kFloats));

// Powers of ten must give whole numbers, which takes more precision than the result has.
struct Log10 {
  HR_HOST_DEVICE float operator()(float x) const {
    return static_cast<float>(elementary::Log<double>(x) * std::numbers::log10e);
  }
  HR_HOST_DEVICE double operator()(double x) const { return std::log10(x); }
};
const RegisterOp kLog10 = Ufunc("log10", Unary<Log10>(kFloats));

struct Log1p {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Log1p(x); }
};
const RegisterOp kLog1p = Ufunc("log1p", Unary<Log1p>(kFloats));

struct Exp {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Exp(x); }
};
const RegisterOp kExp = Ufunc("exp", Unary<Exp>(kFloats));

struct Exp2 {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Exp2(x); }
};
const RegisterOp kExp2 = Ufunc("exp2", Unary<Exp2>(kFloats));

struct Expm1 {
  HR_HOST_DEVICE auto operator()(auto x) const { return elementary::Expm1(x); }
};
const RegisterOp kExpm1 = Ufunc("expm1", Unary<Expm1>(kFloats));

template <bool kBase2>
struct LogAddExp {
  template <typename T>
  HR_HOST_DEVICE T operator()(T a, T b) const {
    const T gap = a == b ? 0 : -std::fabs(a - b);  // equal infinities have none
    const T extra = elementary::Log1p(kBase2 ? elementary::Exp2(gap) : elementary::Exp(gap));
    return (a > b ? a : b) + (kBase2 ? extra / std::numbers::ln2_v<T> : extra);
  }
};
const RegisterOp kLogAddExp = Ufunc("logaddexp", Binary<LogAddExp<false>>(kFloats));
const RegisterOp kLogAddExp2 = Ufunc("logaddexp2", Binary<LogAddExp<true>>(kFloats));

struct Ldexp : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x, int64_t exponent) const {
    return std::ldexp(x, static_cast<int>(std::clamp<int64_t>(exponent, INT32_MIN, INT32_MAX)));
  }
};
const RegisterOp kLdexp =
    Ufunc("ldexp", {kLoop<Ldexp, float, int64_t>, kLoop<Ldexp, double, int64_t>});

}  // namespace
}  // namespace headrace::ops

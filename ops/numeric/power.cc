// Powers and roots.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/numeric/cast.h"
#include "ops/numeric/elementary.h"
#include "ops/numeric/functors.h"
#include "ops/numeric/ufunc.h"

namespace headrace::ops {
namespace {

// These two also stand in for `power` with a constant exponent, which they ignore.
struct Square {
  HR_HOST_DEVICE auto operator()(auto x, auto... /*exponent*/) const {
    return scalar::Multiply()(x, x);
  }
};
const RegisterOp kSquare = Ufunc("square", Unary<Square>(kNumbers));

struct Sqrt {
  HR_HOST_DEVICE auto operator()(auto x, auto... /*exponent*/) const { return std::sqrt(x); }
};
const RegisterOp kSqrt = Ufunc("sqrt", Unary<Sqrt>(kFloats));

struct Cbrt : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto x) const { return std::cbrt(x); }
};
const RegisterOp kCbrt = Ufunc("cbrt", Unary<Cbrt>(kFloats));

struct Hypot : ScalarOnly {
  HR_HOST_DEVICE auto operator()(auto a, auto b) const { return std::hypot(a, b); }
};
const RegisterOp kHypot = Ufunc("hypot", Binary<Hypot>(kFloats));

struct Power : ScalarOnly {
  HR_HOST_DEVICE double operator()(double base, double exponent) const {
    return std::pow(base, exponent);
  }
  template <typename T>
  HR_HOST_DEVICE T operator()(T base, T exponent) const {
    T result = 1;
    for (; exponent > 0; exponent >>= 1, base = Square()(base)) {
      if (exponent & 1) result = scalar::Multiply()(result, base);
    }
    return result;
  }
};
const RegisterOp kFloatPower = Ufunc("float_power", {kLoop<Power, double, double>});

struct SinglePower {
  HR_HOST_DEVICE float operator()(float base, float exponent) const {
    return static_cast<float>(elementary::Exp(exponent * elementary::Log<double>(base)));
  }
  HR_HOST_DEVICE static bool Covers(float base, float exponent) {
    return (base > 0) & (base + std::fabs(exponent) < INFINITY);
  }
  HR_HOST_DEVICE static float Rare(float base, float exponent) { return std::pow(base, exponent); }
};

Status CheckExponents(const Column& exponents) {
  const Column wide = CastColumn(exponents, DType::kInt64);
  for (const int64_t exponent : wide.values().span<int64_t>()) {
    if (exponent < 0) {
      return DataError("an integer cannot be raised to the negative power ", exponent,
                       ": convert it to a float with astype");
    }
  }
  return OkStatus();
}

StatusOr<Lowered> LowerPower(const Call& call, const Loops& loops) {
  const std::optional<double> exponent = ConstantNumber(call.operands[1]);
  if (exponent == 2) return LowerUfunc(call, Binary<Square>(kNumbers));
  if (exponent == 0.5) return LowerUfunc(call, Binary<Sqrt>(kFloats));
  HR_ASSIGN_OR_RETURN(Lowered lowered, LowerUfunc(call, loops));
  if (!lowered.kernel || !IsSigned(call.dtype(1))) return lowered;
  if (const Tensor* constant = call.operands[1].constant) {
    const Status status = CheckExponents(Column::Uniform(*constant, 1));
    if (!status.ok()) return SpecError(Message(status));
  }
  lowered.kernel = [power = std::move(lowered.kernel)](Frame& frame) {
    HR_RETURN_IF_ERROR(CheckExponents(frame.input(1)));
    return power(frame);
  };
  return lowered;
}
const RegisterOp kPower =
    Ufunc("power",
          Chain({Binary<Power>(kIntegers),
                 {kLoop<SinglePower, float, float>, kLoop<Power, double, double>}}),
          LowerPower);

}  // namespace
}  // namespace headrace::ops

// Logic on bits and on truth values.
#include <bit>

#include "ops/numeric/functors.h"
#include "ops/numeric/ufunc.h"

namespace headrace::ops {
namespace {

struct And {
  HR_HOST_DEVICE auto operator()(auto a, auto b) const -> decltype(a) { return a & b; }
};
const RegisterOp kBitwiseAnd = Ufunc("bitwise_and", Binary<And>(kBools + kIntegers));

struct Or {
  HR_HOST_DEVICE auto operator()(auto a, auto b) const -> decltype(a) { return a | b; }
};
const RegisterOp kBitwiseOr = Ufunc("bitwise_or", Binary<Or>(kBools + kIntegers));

struct Xor {
  HR_HOST_DEVICE auto operator()(auto a, auto b) const -> decltype(a) { return a ^ b; }
};
const RegisterOp kBitwiseXor = Ufunc("bitwise_xor", Binary<Xor>(kBools + kIntegers));

struct Invert {
  HR_HOST_DEVICE bool operator()(bool x) const { return !x; }
  HR_HOST_DEVICE auto operator()(auto x) const -> decltype(x) { return ~x; }
};
const RegisterOp kInvert = Ufunc("invert", Unary<Invert>(kBools + kIntegers));

StatusOr<Lowered> LowerLogical(const Call& call, const Loops& loops) {
  const std::vector<DType> bools(call.arity(), DType::kBool);
  return call.HasTypes(bools) ? LowerUfunc(call, loops) : Lowered::Convert(bools);
}
const RegisterOp kLogicalAnd = Ufunc("logical_and", Binary<And>(kBools), LowerLogical);
const RegisterOp kLogicalOr = Ufunc("logical_or", Binary<Or>(kBools), LowerLogical);
const RegisterOp kLogicalXor = Ufunc("logical_xor", Binary<Xor>(kBools), LowerLogical);
const RegisterOp kLogicalNot = Ufunc("logical_not", Unary<Invert>(kBools), LowerLogical);

// A count that is negative or too large shifts every bit out.
template <typename T>
HR_HOST_DEVICE bool ShiftsOut(T count) {
  return static_cast<std::make_unsigned_t<T>>(count) >= 8 * sizeof(T);
}

struct LeftShift {
  template <typename T>
  HR_HOST_DEVICE T operator()(T x, T count) const {
    return ShiftsOut(count) ? 0 : Wrapping(x) << count;
  }
};
const RegisterOp kLeftShift = Ufunc("left_shift", Binary<LeftShift>(kIntegers));

struct RightShift {
  template <typename T>
  HR_HOST_DEVICE T operator()(T x, T count) const {
    return ShiftsOut(count) ? static_cast<T>(IsNegative(x) ? -1 : 0) : x >> count;
  }
};
const RegisterOp kRightShift = Ufunc("right_shift", Binary<RightShift>(kIntegers));

struct BitCount {
  template <typename T>
  HR_HOST_DEVICE uint8_t operator()(T x) const {
    return std::popcount(static_cast<std::make_unsigned_t<T>>(scalar::Absolute()(x)));
  }
};
const RegisterOp kBitwiseCount = Ufunc("bitwise_count", Unary<BitCount>(kIntegers));

}  // namespace
}  // namespace headrace::ops

// Comparisons, which are exact between any two integers, and tests of floats.
#include <cmath>
#include <functional>
#include <utility>

#include "ops/numeric/cast.h"
#include "ops/numeric/ufunc.h"

namespace headrace::ops {
namespace {

template <typename Relation>
struct Compare {
  template <typename A, typename B>
  HR_HOST_DEVICE bool operator()(A a, B b) const {
    if constexpr (std::is_same_v<A, B>) {
      return Relation()(a, b);
    } else {
      const bool plain = Relation()(Wrapping(a), Wrapping(b));
      return IsNegative(a) ? Relation()(0, 1) : IsNegative(b) ? Relation()(1, 0) : plain;
    }
  }
};

// A literal that the other operand's type cannot hold keeps its own.
StatusOr<Lowered> LowerComparison(const Call& call, const Loops& loops) {
  Call exact = call;
  for (const int i : {0, 1}) {
    if (LiteralOverflows(call.operands[i], call.dtype(1 - i))) exact.operands[i].weak = false;
  }
  return LowerUfunc(exact, loops);
}

template <typename Relation>
RegisterOp Comparison(std::string name) {
  using Functor = Compare<Relation>;
  return Ufunc(std::move(name),
               Chain({Binary<Functor>(kBools + kIntegers),
                      {kLoop<Functor, int64_t, uint64_t>, kLoop<Functor, uint64_t, int64_t>},
                      Binary<Functor>(kFloats + kStrings)}),
               LowerComparison);
}
const RegisterOp kEqual = Comparison<std::equal_to<>>("equal");
const RegisterOp kNotEqual = Comparison<std::not_equal_to<>>("not_equal");
const RegisterOp kLess = Comparison<std::less<>>("less");
const RegisterOp kLessEqual = Comparison<std::less_equal<>>("less_equal");
const RegisterOp kGreater = Comparison<std::greater<>>("greater");
const RegisterOp kGreaterEqual = Comparison<std::greater_equal<>>("greater_equal");

// Integers are tested as floats that hold them.
struct TestNan {
  HR_HOST_DEVICE bool operator()(auto x) const { return IsNan(x); }
};
const RegisterOp kIsNan = Ufunc("isnan", Unary<TestNan>(kFloats));

struct TestInfinite {
  HR_HOST_DEVICE bool operator()(auto x) const { return std::fabs(x) == INFINITY; }
};
const RegisterOp kIsInf = Ufunc("isinf", Unary<TestInfinite>(kFloats));

struct TestFinite {
  HR_HOST_DEVICE bool operator()(auto x) const { return std::fabs(x) < INFINITY; }
};
const RegisterOp kIsFinite = Ufunc("isfinite", Unary<TestFinite>(kFloats));

struct SignBit {
  HR_HOST_DEVICE bool operator()(auto x) const { return std::copysign(decltype(x)(1), x) < 0; }
};
const RegisterOp kSignBit = Ufunc("signbit", Unary<SignBit>(kFloats));

}  // namespace
}  // namespace headrace::ops

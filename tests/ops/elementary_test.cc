// The vectorized float functions: their accuracy, and that every vector width gives the same.
#include <bit>
#include <cmath>
#include <limits>

#include "hwy/targets.h"
#include "ops/math.h"
#include "runtime/random.h"
#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

struct Reference {
  const char* op;
  long double (*function)(long double);
  int ulps;
};
const Reference kReferences[] = {{"log", logl, 2},     {"log2", log2l, 2}, {"log10", log10l, 2},
                                 {"log1p", log1pl, 2}, {"exp", expl, 2},   {"exp2", exp2l, 2},
                                 {"expm1", expm1l, 3}, {"tanh", tanhl, 3}, {"sqrt", sqrtl, 1},
                                 {"sin", sinl, 1},     {"cos", cosl, 1}};

// Edges, any bits at all, and numbers where the functions bend or overflow.
template <typename T>
std::vector<T> Arguments() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> items;
  for (const T edge :
       {T(0), T(1), Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(),
        Limits::quiet_NaN(), std::log(Limits::max()), std::log(Limits::denorm_min()),
        T(Limits::max_exponent), T(M_PI), T(M_PI_2)}) {
    for (const T x : {edge, std::nextafter(edge, T(0)), std::nextafter(edge, Limits::infinity())}) {
      items.insert(items.end(), {x, -x});
    }
  }
  Random random(3);
  for (int i = 0; i < 4000; ++i) {
    items.push_back(std::bit_cast<T>(static_cast<Bits>(random.Bits())));
    items.push_back(std::ldexp(2 * random.Uniform() - 1, static_cast<int>(random.Below(32)) - 20));
    items.push_back(4 * random.Uniform() - 2);
  }
  return items;
}

template <typename T>
std::vector<T> Compute(const char* op, const std::vector<T>& arguments) {
  return Items<T>(Ok(ops::Math(op, Tensor::Vector(arguments)).Evaluate()));
}

template <typename T>
bool Same(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <typename T>
void CheckAccuracy() {
  const std::vector<T> arguments = Arguments<T>();
  for (const auto& [op, function, ulps] : kReferences) {
    const std::vector<T> results = Compute(op, arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const long double exact = function(arguments[i]);
      const T nearest = static_cast<T>(exact);
      const T ulp = std::fabs(nearest) - std::nextafter(std::fabs(nearest), T(-1));
      const bool close =
          exact != 0 && std::isfinite(ulp) && std::fabs(results[i] - exact) <= ulps * ulp;
      ASSERT_TRUE(Same(results[i], nearest) || close)
          << op << std::hexfloat << "(" << arguments[i] << ") gave " << results[i] << ", not "
          << nearest;
    }
  }
}

TEST(Elementary, Float32IsAccurateEverywhere) { CheckAccuracy<float>(); }
TEST(Elementary, Float64IsAccurateEverywhere) { CheckAccuracy<double>(); }

template <typename T>
void CheckWidths() {
  const std::vector<T> arguments = Arguments<T>();
  for (const Reference& reference : kReferences) {
    const std::vector<T> widest = Compute(reference.op, arguments);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const std::vector<T> results = Compute(reference.op, arguments);
      hwy::SetSupportedTargetsForTest(0);
      EXPECT_TRUE(std::equal(results.begin(), results.end(), widest.begin(), Same<T>))
          << reference.op << " on " << hwy::TargetName(target);
    }
  }
}

TEST(Elementary, EveryVectorWidthGivesTheSameNumbers) {
  CheckWidths<float>();
  CheckWidths<double>();
}

TEST(Elementary, AnItemsResultDoesNotDependOnItsPlace) {
  const std::vector<float> arguments = Arguments<float>();
  const std::vector<float> all = Compute("log1p", arguments);
  for (int count = 0; count < 200; ++count) {
    const auto first = arguments.begin() + count;
    const std::vector<float> some = Compute<float>("log1p", {first, first + count});
    ASSERT_TRUE(std::equal(some.begin(), some.end(), all.begin() + count, Same<float>)) << count;
  }
}

}  // namespace
}  // namespace headrace::testing

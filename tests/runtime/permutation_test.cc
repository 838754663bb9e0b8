#include "runtime/permutation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

Numbers Images(int64_t size, uint64_t seed) {
  Numbers images = Iota(size);
  Permutation(size).Apply(Fold(1, seed), images.data(), size);
  return images;
}

// Pearson's statistic, in standard deviations from what equally likely cells would give.
template <typename Counts>
double Deviation(const Counts& counts, double cells, double draws) {
  const double expected = draws / cells;
  double statistic = (cells - static_cast<double>(counts.size())) * expected;
  for (const auto& [cell, count] : counts) statistic += std::pow(count - expected, 2) / expected;
  return std::abs(statistic - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

TEST(Permutation, IsABijectionAroundEveryPowerOfTwo) {
  for (int bits = 1; bits <= 17; ++bits) {
    for (const int64_t size : {(1 << bits) - 1, 1 << bits, (1 << bits) + 1}) {
      Numbers images = Images(size, bits);
      for (int64_t i = 0; i < size; i += size / 50 + 1) {
        ASSERT_EQ(Permutation(size)(Fold(1, bits), i), images[i]);
      }
      std::sort(images.begin(), images.end());
      ASSERT_EQ(images, Iota(size));
    }
  }
}

TEST(Permutation, StaysInRangeAtTheLargestSizes) {
  for (const uint64_t size : {(uint64_t{1} << 62) + 1, uint64_t{INT64_MAX}}) {
    Numbers images = Iota(100, static_cast<int64_t>(size - 100));
    Permutation(size).Apply(3, images.data(), 100);
    for (int64_t i = 0; i < 100; ++i) {
      EXPECT_LT(images[i], size);
      EXPECT_EQ(images[i], Permutation(size)(3, size - 100 + i));
    }
  }
}

TEST(Permutation, EveryOrderOfAFewIsEquallyLikely) {
  double orders = 1;
  for (int64_t size = 2; size <= 9; ++size) {
    orders *= static_cast<double>(size);
    constexpr int kDraws = 20'000;
    std::map<Numbers, int> counts;
    for (int seed = 0; seed < kDraws; ++seed) ++counts[Images(size, seed)];
    EXPECT_LT(Deviation(counts, orders, kDraws), 4) << size;
  }
}

TEST(Permutation, NeighboursLandIndependently) {
  for (const int64_t size : {300, 70'000, 1 << 20}) {
    const Numbers images = Images(size, 5);
    const int64_t bins = size < 1000 ? 5 : 50;
    std::map<int64_t, int> high;
    std::map<int64_t, int> low;
    for (int64_t i = 0; i + 1 < size; i += 2) {
      ++high[images[i] * bins / size * bins + images[i + 1] * bins / size];
      ++low[images[i] % bins * bins + images[i + 1] % bins];
    }
    const auto cells = static_cast<double>(bins * bins);
    EXPECT_LT(Deviation(high, cells, static_cast<double>(size) / 2), 4) << size;
    EXPECT_LT(Deviation(low, cells, static_cast<double>(size) / 2), 4) << size;
  }
}

}  // namespace
}  // namespace headrace::testing

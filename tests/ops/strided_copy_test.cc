#include "ops/array/strided_copy.h"

#include <algorithm>
#include <vector>

#include "tests/ops/array_model.h"
#include "tests/support/testing.h"

namespace headrace::ops {
namespace {

using testing::Between;

// Both sides are exactly as long as the items span, so a sanitizer sees any stray byte.
TEST(StridedCopy, EqualsNestedLoops) {
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const int64_t width = Between(random, 1, trial % 4 == 0 ? 20 : 5);
    std::vector<int64_t> sources = {0};
    std::vector<int64_t> targets = {0};
    int64_t to_step = width;
    StridedCopy copy(width);
    for (int64_t depth = Between(random, 1, 4); depth > 0; --depth) {
      const int64_t count =
          Between(random, 1, sources.size() < 4 ? (trial % 9 == 0 ? 600 : 70) : 6);
      const int64_t from_step = Between(random, -5, 6) * (random.Below(2) == 0 ? width : to_step);
      if (random.Below(5) == 0) to_step += width;
      copy.Repeat(count, from_step, to_step);
      const size_t inner = sources.size();
      for (size_t i = inner; i < inner * count; ++i) {
        sources.push_back(sources[i - inner] + from_step);
        targets.push_back(targets[i - inner] + to_step);
      }
      to_step *= count;
    }
    const auto [lowest, highest] = std::minmax_element(sources.begin(), sources.end());
    std::vector<char> from(*highest - *lowest + width);
    for (char& byte : from) byte = static_cast<char>(random.Bits());
    std::vector<char> expected(targets.back() + width, '?');
    std::vector<char> actual = expected;
    for (size_t i = 0; i < sources.size(); ++i) {
      std::copy_n(&from[sources[i] - *lowest], width, &expected[targets[i]]);
    }
    copy.Run(from.data() - *lowest, actual.data());
    ASSERT_TRUE(actual == expected) << "trial " << trial;
  }
}

TEST(StridedCopy, TouchesNothingWhenALoopIsEmpty) {
  char target = 'a';
  StridedCopy(1).Repeat(5, 2).Repeat(0, 1).Repeat(3, 9).Run(nullptr, &target);
  EXPECT_EQ(target, 'a');
}

}  // namespace
}  // namespace headrace::ops

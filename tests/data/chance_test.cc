// Order and chance, as users rely on them.
#include <algorithm>
#include <set>

#include "ops/array.h"
#include "ops/control.h"
#include "ops/math.h"
#include "ops/random.h"
#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

Value Noise(const Value& /*row*/) { return ops::RandomInt(0, int64_t{1} << 60); }

std::set<int64_t> SetOf(const Numbers& numbers) { return {numbers.begin(), numbers.end()}; }
bool AllDistinct(const Numbers& numbers) { return SetOf(numbers).size() == numbers.size(); }

Numbers Joined(Numbers a, const Numbers& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

TEST(Chance, EachPassIsTheNextEpoch) {
  const Dataset shuffled = Range(50).Shuffle({.seed = 1});
  const Numbers first = Flat(shuffled);
  const Numbers second = Flat(shuffled);
  EXPECT_NE(first, second);
  EXPECT_THAT(second, UnorderedElementsAreArray(Iota(50)));
  EXPECT_EQ(Flat(shuffled.AtEpoch(1)), second);
  EXPECT_EQ(Items<int64_t>(*Ok(shuffled.Get(7))), Numbers{first[7]});
  EXPECT_EQ(Flat(Range(50).Shuffle({.seed = 1})), first) << "a seeded plan counts on its own";
}

TEST(Chance, AnUnseededPlanRebuiltInTheLoopStillReshuffles) {
  const auto build = [] { return Range(53).Shuffle().Batch(5); };
  const Numbers first = Flat(build());
  EXPECT_NE(Flat(build()), first);
  EXPECT_EQ(Flat(Range(54).Shuffle()), Flat(Range(54).Shuffle().AtEpoch(0))) << "another plan";
}

TEST(Chance, OrdersAreTheSameInEveryRelease) {
  EXPECT_EQ(Flat(Range(10).Shuffle({.seed = 42})), (Numbers{2, 6, 5, 7, 3, 9, 0, 4, 1, 8}));
  EXPECT_EQ(Flat(Range(1'000'000).Shuffle({.seed = 42}).Take(3)),
            (Numbers{311676, 695940, 628200}));
  EXPECT_EQ(Flat(Range(10).Split({0.3, 0.7})[0]), (Numbers{5, 6, 7}));
}

TEST(Chance, SeedAndEpochAreNotInterchangeable) {
  EXPECT_NE(Flat(Range(50).Shuffle({.seed = 1}).AtEpoch(0)),
            Flat(Range(50).Shuffle({.seed = 0}).AtEpoch(1)));
}

TEST(Chance, EachRoundOfRepeatIsFresh) {
  const Numbers rounds = Flat(Range(40).Shuffle().Repeat(2));
  EXPECT_FALSE(std::equal(rounds.begin(), rounds.begin() + 40, rounds.begin() + 40));
  const Numbers nested = Flat(Range(40).Shuffle().Repeat(2).Repeat(2));
  EXPECT_FALSE(std::equal(nested.begin() + 40, nested.begin() + 80, nested.begin() + 80));
  EXPECT_TRUE(AllDistinct(Flat(Range(40).Map(Noise).Repeat(3).Repeat(2))));
}

TEST(Chance, ZippedShufflesStayAligned) {
  const Dataset doubled = Range(100).Map([](const Value& x) { return x * 2; });
  const Dataset gaps = Zip({Range(100).Shuffle().Take(80), doubled.Shuffle().Take(80)})
                           .Map([](const Value& x, const Value& y) { return y - x * 2; });
  for (int epoch = 0; epoch < 3; ++epoch) EXPECT_EQ(Flat(gaps), Numbers(80, 0));
}

TEST(Chance, TakeAndSkipNeverMeet) {
  const Dataset shuffled = Range(100).Shuffle();
  const Dataset train = shuffled.Take(80);
  const Dataset validation = shuffled.Skip(80);
  const Numbers first = Flat(train);
  for (int epoch = 1; epoch < 4; ++epoch) {
    const Numbers later = Flat(train);
    EXPECT_NE(later, first);
    EXPECT_EQ(SetOf(later), SetOf(first));
    EXPECT_THAT(Joined(later, Flat(validation)), UnorderedElementsAreArray(Iota(100)));
  }
}

TEST(Chance, ASliceKeepsItsMembersThroughRepeat) {
  EXPECT_EQ(SetOf(Flat(Range(10).Shuffle().Slice({}, 4).Repeat(5))).size(), 4);
}

TEST(Chance, AfterRepeatACutIsPositional) {
  const Dataset some = Range(1000).Shuffle().Repeat().Take(10);
  EXPECT_NE(SetOf(Flat(some.AtEpoch(0))), SetOf(Flat(some.AtEpoch(1))));
}

TEST(Chance, SplitsAreDisjointCompleteAndFixed) {
  const std::vector<Dataset> parts = Range(101).Shuffle().Split({0.7, 0.2, 0.1}, 5);
  Numbers all;
  for (const Dataset& part : parts) {
    const Numbers first = Flat(part);
    EXPECT_EQ(SetOf(Flat(part)), SetOf(first));
    all = Joined(all, first);
  }
  EXPECT_EQ(Ok(parts[0].Length()), 71);
  EXPECT_THAT(all, UnorderedElementsAreArray(Iota(101)));
}

TEST(Chance, DrawsFollowTheRowNotItsPlace) {
  const Numbers plain = Flat(Range(60).Map(Noise).AtEpoch(2));
  EXPECT_THAT(Flat(Range(60).Shuffle().Map(Noise).AtEpoch(2)), UnorderedElementsAreArray(plain));
  const Numbers odd = Flat(Range(60).Shard(2, 1).Map(Noise).AtEpoch(2));
  for (size_t i = 0; i < odd.size(); ++i) EXPECT_EQ(odd[i], plain[2 * i + 1]);
  EXPECT_EQ(Flat(Range(60).Filter([](const Value& x) { return x % 2 == 1; }).Map(Noise).AtEpoch(2)),
            odd);
}

TEST(Chance, NoTwoUsesShareDraws) {
  const Dataset noisy = Range(20).Map(Noise);
  const auto beside = [](const Value& x) { return Value::Tuple({x, Noise(x)}); };
  EXPECT_TRUE(AllDistinct(Joined(Flat(noisy), Flat(noisy)))) << "two epochs";
  EXPECT_TRUE(AllDistinct(Flat(noisy.Map(beside)))) << "two ops";
  EXPECT_TRUE(AllDistinct(Flat(Zip({noisy, noisy}))));
  EXPECT_TRUE(AllDistinct(Flat(Concat({noisy, noisy}))));
  EXPECT_TRUE(AllDistinct(Flat(noisy.Select({3, 3, 4, 3}))));
  EXPECT_TRUE(AllDistinct(Flat(Range(20).Window(4, 1).Unbatch().Map(Noise))));
  EXPECT_TRUE(AllDistinct(Flat(noisy.AtEpoch(0).Materialize().Map(beside).AtEpoch(0))));
  EXPECT_TRUE(AllDistinct(
      Flat(Range(9).Map([](const Value& n) { return ops::MapFn(Noise, ops::Arange(0, n)); }))));
}

TEST(Chance, ShardsShareNoDrawsAfterBeingMaterialized) {
  const Scratch scratch;
  Numbers all;
  for (const int64_t shard : {0, 1, 2}) {
    const Dataset part = Range(9).Shard(3, shard);
    const Numbers drawn = Flat(part.Materialize().Map(Noise).AtEpoch(0));
    EXPECT_EQ(Flat(part.Materialize({.path = scratch.Path("part.hr")}).Map(Noise).AtEpoch(0)),
              drawn);
    all = Joined(all, drawn);
  }
  EXPECT_TRUE(AllDistinct(all));
}

TEST(Chance, ACutThatKeepsEverythingKeepsTheOrder) {
  const Dataset shuffled = Range(20).Shuffle();
  EXPECT_EQ(Flat(shuffled.Shard(1, 0).Take(20).AtEpoch(1)), Flat(shuffled.AtEpoch(1)));
}

TEST(Chance, ARoundThatIsEmptyByChanceDoesNotEndAnEndlessRepeat) {
  const auto keep = [](double odds) {
    return Range(2)
        .Filter([=](const Value& /*x*/) { return ops::RandomUniform() < odds; })
        .Repeat();
  };
  EXPECT_EQ(Flat(keep(0.2).Take(100)).size(), 100);
  EXPECT_TRUE(Fails(PassStatus(keep(0)), DataError, {"1000 rounds"}));
}

TEST(Chance, RandomOpsAreNeverFrozenUnnoticed) {
  const Dataset noisy = Range(5).Map(Noise);
  EXPECT_TRUE(Fails(noisy.Get(0), SpecError, {"random_int", "at_epoch"}));
  EXPECT_TRUE(Fails(noisy.Materialize(), SpecError, {"random_int", "at_epoch"}));
  EXPECT_EQ(Ok(noisy.Length()), 5);
  EXPECT_EQ(Flat(noisy.AtEpoch(4).Materialize()), Flat(noisy.AtEpoch(4)));
}

TEST(Chance, TenBillionIndicesShuffleInConstantMemory) {
  const Dataset huge = Range(10'000'000'000).Shuffle();
  const Numbers some = Flat(Ok(huge.MakeIterator()), 5000);
  EXPECT_TRUE(AllDistinct(some));
  EXPECT_GT(*std::max_element(some.begin(), some.end()), 9'900'000'000);
  EXPECT_OK(huge.Get(-1));
}

}  // namespace
}  // namespace headrace::testing

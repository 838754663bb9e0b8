#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "data/sources/arrays.h"
#include "ops/array.h"
#include "ops/control.h"
#include "ops/math.h"
#include "resources/interrupt.h"
#include "runtime/variable.h"
#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

Value Always(const Value& x) { return x >= 0; }

// Fails at row 700.
Value Brittle(const Value& x) { return ops::Gather(Tensor::Vector(Iota(700)), x); }

TEST(Iterator, AnErrorComesAfterTheGoodRowsAndStays) {
  for (const Dataset& source : {Range(1000), Range(1000).Filter(Always)}) {
    for (const std::optional<int64_t> rows : {std::optional<int64_t>(), {1}, {64}, {5000}}) {
      for (const int64_t batch : {1, 64}) {
        const Iterator it = Ok(source.Map(Brittle).Batch(batch).MakeIterator({.block_rows = rows}));
        Numbers good;
        const Status error = ReadInto(good, it);
        EXPECT_EQ(good, Iota(700 / batch * batch));
        EXPECT_TRUE(Fails(error, IndexError, {"gather at", "for row 700 (range at"}));
        EXPECT_EQ(it.Next().status(), error);
      }
    }
  }
}

TEST(Iterator, AnErrorPastACutIsNeverSeen) {
  EXPECT_EQ(Flat(Range(1000).Filter(Always).Map(Brittle).Take(700), {.block_rows = 999}),
            Iota(700));
}

TEST(Iterator, KeptBatchesOutliveItAndWritingChangesNoDataset) {
  const Dataset arrays = FromArrays(Tensor::Vector(Iota(50'000)));
  const auto twice = [](const Value& x) { return Value::Tuple({x, x}); };
  for (const Dataset& source : {arrays, arrays.Materialize(), arrays.Filter(Always)}) {
    const Dataset batches = source.Batch(5000).Map(twice);
    std::vector<Element> kept;
    ASSERT_OK(Ok(batches.MakeIterator()).ForEach([&](Element batch) {
      kept.push_back(std::move(batch));
    }));
    kept.push_back(Ok(source.Materialize().Batch(5000).Map(twice).Get(0)));
    for (size_t i = 0; i < kept.size(); ++i) {
      const std::span<int64_t> first = kept[i][0]->values<int64_t>();
      std::fill(first.begin(), first.end(), -1);
      EXPECT_EQ(Items<int64_t>(*kept[i][1]), Iota(5000, i % 10 * 5000));
    }
    EXPECT_EQ(Flat(source.Batch(777)), Iota(50'000));
  }
}

TEST(Iterator, APassKeepsItsVariablesUntilRefreshed) {
  const Variable offset(Constant(int64_t{0}));
  const auto shift = [&](const Value& x) { return x + offset.Read(); };
  for (const Dataset& source : {Range(8), Range(8).Filter(Always), Range(8).Batch(3).Unbatch()}) {
    ASSERT_OK(Assign(offset, Constant(int64_t{0})));
    const Iterator it = Ok(source.Map(shift).Batch(2).MakeIterator());
    ASSERT_OK(Assign(offset, Constant(int64_t{100})));
    EXPECT_EQ(Flat(it, 2), Iota(4));
    ASSERT_OK(it.Refresh());
    ASSERT_OK(Assign(offset, Constant(int64_t{200})));
    EXPECT_EQ(Flat(it), Iota(4, 104));
  }
}

TEST(Iterator, RefreshMovesAFiltersThresholdFromTheNextElement) {
  const Variable divisor(Constant(int64_t{5}));
  const Iterator it = Ok(Range(20)
                             .Filter([&](const Value& x) { return x % divisor.Read() == 0; })
                             .Batch(2)
                             .MakeIterator());
  EXPECT_EQ(Flat(it, 1), (Numbers{0, 5}));
  ASSERT_OK(Assign(divisor, Constant(int64_t{3})));
  ASSERT_OK(it.Refresh());
  EXPECT_EQ(Flat(it), (Numbers{6, 9, 12, 15, 18}));
}

TEST(Iterator, AnInterruptStopsAnEndlessFilterThatRejectsEverything) {
  const Dataset nothing = Range(10).Repeat().Filter([](const Value& x) { return x < 0; }).Batch(4);
  for (const int threads : {0, 2}) {
    const Iterator it = Ok(nothing.MakeIterator({.threads = threads}));
    SetInterruptHook([] { return true; });
    const Status status = it.Next().status();
    SetInterruptHook(nullptr);
    EXPECT_TRUE(Fails(status, CancelledError));
  }
}

TEST(Iterator, GoesOnWholeAfterInterruptsInsideItsWork) {
  // Each slice needs a copy of the row, so map_fn works in pieces and polls between them.
  const auto slow = [](const Value& n) {
    const Value row = ops::Arange(0, n * 0 + 2000);
    return n + ops::Sum(ops::MapFn([&](const Value& i) { return ops::Gather(row, i) - i; }, row));
  };
  const Dataset rows =
      Range(12).Filter(Always).Map(slow).Shuffle({.seed = 1, .buffer = 3}).Batch(2);
  const Iterator it = Ok(rows.AtEpoch(0).MakeIterator({.threads = 0}));
  Numbers numbers;
  int interrupts = 0;
  for (Status status = CancelledError(""); CancelledError.Is(status); ++interrupts) {
    std::atomic<bool> stop = false;
    const CancelScope scope(stop);
    const std::jthread alarm([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(300 << std::min(interrupts, 12)));
      stop = true;
    });
    status = ReadInto(numbers, it);
  }
  EXPECT_EQ(numbers, Flat(rows.AtEpoch(0)));
}

TEST(Iterator, RowsAfterALongRejectedStretchComeInSmallBlocks) {
  const Dataset wide = Range(2'000'000)
                           .Filter([](const Value& x) { return x >= 1'000'000; })
                           .Map([](const Value& x) { return ops::Full({1 << 21}, x); });
  const Element first =
      *Ok(Ok(wide.MakeIterator({.threads = 0})).Next());  // thousands would not fit
  EXPECT_EQ(first->values<int64_t>().back(), 1'000'000);
}

TEST(Iterator, AChildForkedWhileAnotherThreadBuildsPlansWorks) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizers' own allocators are not safe across fork";
#endif
  const Variable offset(Constant(int64_t{0}));
  const auto build = [&] {
    return Range(3).Map([&](const Value& x) { return x + offset.Read(); });
  };
  ASSERT_EQ(Flat(build()), Iota(3));
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      EXPECT_OK(Assign(offset, Constant(int64_t{0})));
      EXPECT_OK(build().Get(0));
    }
  });
  for (int i = 0; i < 100; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(Flat(build()) == Iota(3) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Iterator, ManyAbandonedPassesLeaveNoThreads) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const Dataset batches = Range(1'000'000).Shuffle().Filter(Always).Batch(100);
  const int64_t before = threads();
  for (int i = 0; i < 300; ++i)
    ASSERT_EQ(Flat(Ok(batches.MakeIterator({.threads = 2})), 1).size(), 100);
  EXPECT_LE(threads(), before + 8);
}

TEST(Iterator, AfterForkOldIteratorsFailAndNewOnesWork) {
  const Dataset batches = Range(100'000).Filter(Always).Batch(10);
  std::optional<Iterator> old = Ok(batches.MakeIterator({.threads = 2}));
  ASSERT_EQ(Flat(*old, 1), Iota(10));
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = ResourceError.Is(old->Next().status());
    old.reset();
    _exit(refused && Flat(batches) == Iota(100'000) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(Flat(*old), Iota(99'990, 10));
}

TEST(Iterator, AnImpossibleAllocationIsAnError) {
  const Dataset huge =
      Range(3).Map([](const Value& x) { return ops::Full({x * (int64_t{1} << 50)}, x); });
  EXPECT_TRUE(Fails(PassStatus(huge), MemoryError, {"cannot allocate"}));
  EXPECT_TRUE(Fails(huge.Get(2), MemoryError));
}

}  // namespace
}  // namespace headrace::testing

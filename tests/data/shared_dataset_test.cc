// Materialized datasets under shared names, and asynchronous calls.
#include <atomic>
#include <thread>

#include "data/async.h"
#include "data/store/store.h"
#include "ops/math.h"
#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

class SharedDatasetTest : public ::testing::Test {
  void TearDown() override { Reset(); }
};

const Spec kNumbers = TensorSpec{DType::kInt64, {}};

// `100 + version` copies of `version`, so that any part of it tells which whole it came from.
Dataset Version(int64_t version) {
  return Range(100 + version).Map([=](const Value& x) { return x * 0 + version; });
}

TEST_F(SharedDatasetTest, ADeclaredDatasetSaysThatItIsNotMaterializedYet) {
  EXPECT_TRUE(Fails(SharedDataset({"data"}), ResourceError, {"\"data\""}));
  const Dataset declared = SharedDataset({"data"}, kNumbers);
  const Dataset batches = declared.Batch(2);
  EXPECT_TRUE(Fails(declared.Get(0), ResourceError, {"\"data\"", "not materialized"}));
  EXPECT_TRUE(Fails(batches.Length(), ResourceError));
  EXPECT_TRUE(Fails(PassStatus(batches), ResourceError));
  ASSERT_OK(Range(5).Materialize({.shared = {"data"}}));
  EXPECT_EQ(Ok(batches.Length()), 3);
  EXPECT_EQ(Flat(batches), Iota(5));
}

TEST_F(SharedDatasetTest, CountTypesAndShapesAreCheckedOnAttachAndOnEveryMaterialization) {
  const Dataset held = SharedDataset({"data"}, Spec(TensorSpec{DType::kInt64, {kVaries}}));
  ASSERT_OK(Range(4).Batch(2, true).Materialize({.shared = {"data"}})) << "a tighter shape fits";
  const Dataset floats = Range(4).Batch(2).Map([](const Value& x) { return x / 2; });
  for (const Dataset& wrong : {Range(4), floats, Range(4).Batch(2).Enumerate()}) {
    const std::vector<std::string> both = {"int64[None]", ToString(wrong.spec())};
    EXPECT_TRUE(Fails(wrong.Materialize({.shared = {"data"}}), SpecError, both));
    EXPECT_TRUE(Fails(SharedDataset({"data"}, wrong.spec()), SpecError, both));
  }
  EXPECT_EQ(Flat(held), Iota(4));
}

TEST_F(SharedDatasetTest, APassKeepsTheContentsThatItBeganWith) {
  const Dataset held = Version(1).Materialize({.shared = {"data"}});
  const Iterator it = Ok(held.MakeIterator({.threads = 0, .block_rows = 1}));
  ASSERT_OK(Version(2).Materialize({.shared = {"data"}}));
  EXPECT_EQ(Flat(it), Numbers(101, 1));
  EXPECT_EQ(Flat(held), Numbers(102, 2));
}

TEST_F(SharedDatasetTest, ItIsSavedToAStoreAndRestoredFromOne) {
  const Scratch scratch;
  const Dataset held = Version(1).Materialize({.shared = {"data"}});
  ASSERT_OK(held.Materialize({.path = scratch.Path("saved.hr")}));
  ASSERT_OK(Version(2).Materialize({.shared = {"data"}}));
  ASSERT_OK(Open(scratch.Path("saved.hr")).Materialize({.shared = {"data"}}));
  EXPECT_EQ(Flat(held), Numbers(101, 1));
}

TEST_F(SharedDatasetTest, ItOutlivesItsRuntime) {
  const Runtime runtime;
  std::optional<Runtime::Scope> scope(runtime);
  const Dataset held = Range(3).Materialize({.shared = {"data"}});
  scope.reset();
  runtime.Close();
  EXPECT_EQ(Flat(held), Iota(3));
}

TEST_F(SharedDatasetTest, AsynchronousCallsGiveTheSameResults) {
  const Dataset rows = MaterializeAsync(Range(9)).Wait();
  EXPECT_EQ(Items<int64_t>(*Ok(GetAsync(rows, -1).Wait())), Numbers{8});
  EXPECT_EQ(Items<int64_t>(Ok(GatherAsync(rows, {4, 2}).Wait())->Row(1)), Numbers{2});
  EXPECT_TRUE(Fails(GetAsync(rows, 9).Wait(), IndexError));
}

TEST_F(SharedDatasetTest, ACancelledMaterializationChangesNothing) {
  const Scratch scratch;
  const Dataset held = Range(3).Materialize({.shared = {"data"}});
  std::atomic<bool> started = false;
  const Pending<Dataset> pending =
      MaterializeAsync(Range(int64_t{1} << 60).Filter([](const Value& x) { return x < 10; }),
                       {.path = scratch.Path("never.hr"),
                        .shared = {"data"},
                        .progress = [&](const Progress& /*progress*/) { return started = true; }});
  while (!started) std::this_thread::yield();
  EXPECT_FALSE(pending.ready());
  pending.Cancel();
  EXPECT_TRUE(Fails(pending.Wait(), CancelledError));
  EXPECT_EQ(Flat(held), Iota(3));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.root()));
}

void ExpectOneWholeVersion(const Numbers& rows) {
  ASSERT_FALSE(rows.empty());
  EXPECT_EQ(rows, Numbers(100 + rows[0], rows[0]));
}

// A name may vanish, and a runtime close, at any moment. Nothing else may go wrong.
template <typename T>
bool Present(const T& result) {
  EXPECT_TRUE(result.ok() || ResourceError.Is(result.status())) << result.status();
  return result.ok();
}

TEST_F(SharedDatasetTest, ThreadsAttachResetSwapAndCloseAtOnce) {
  const Dataset held = Version(0).Materialize({.shared = {"data"}});
  const Dataset shuffled = held.Shuffle().Batch(1000);
  const std::vector<std::function<void(int)>> jobs = {
      [](int i) { EXPECT_OK(Version(i % 7).Materialize({.shared = {"data"}})); },
      [](int i) { EXPECT_OK(Version(i % 5).Materialize({.shared = {"data"}})); },
      [&](int /*i*/) { ExpectOneWholeVersion(Items<int64_t>(*Ok(shuffled.Get(0)))); },
      [&](int /*i*/) { ExpectOneWholeVersion(Flat(held, {.block_rows = 8})); },
      [](int /*i*/) {
        if (const Dataset found = SharedDataset({"data"}); Present(found))
          ExpectOneWholeVersion(Flat(found));
      },
      [](int i) { Reset(i % 40 == 39 ? "" : "iterators"); },
      [](int /*i*/) {
        const Runtime runtime;
        const Runtime::Scope scope(runtime);
        const Dataset dataset = Version(3);
        const std::jthread closer([&] { runtime.Close(); });
        const StatusOr<Iterator> it = dataset.MakeIterator({.shared = {"it", "iterators"}});
        if (Present(it)) {
          EXPECT_OK(it->Next());
        }
      },
      [](int i) {
        const StatusOr<Iterator> it = SharedIterator({"it", "iterators"});
        if (Present(it)) {
          EXPECT_OK(i % 4 == 0 ? it->Initialize(Version(3)) : it->Next().status());
        }
      }};
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (const auto& job : jobs) {
    threads.emplace_back([&job] {
      for (int i = 0; i < 120; ++i) {
        job(i);
        std::this_thread::sleep_for(std::chrono::microseconds(100));  // so that the jobs overlap
      }
    });
  }
  threads.clear();
  Reset("iterators");
}

}  // namespace
}  // namespace headrace::testing

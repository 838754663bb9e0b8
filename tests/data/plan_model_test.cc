#include "tests/data/plan_model.h"

#include "tests/support/testing.h"

namespace headrace::testing {

void PrintTo(const ModelRow& row, std::ostream* out) {
  *out << Cat(row.id, '[', JoinText(row.items), ']', Quote(row.name));
}

namespace {

constexpr int kPlans = 400;

ModelRow RowOf(const std::vector<Tensor>& leaves) {
  return {Items<int64_t>(leaves[0]).at(0), Items<int64_t>(leaves[1]),
          Items<std::string>(leaves[2]).at(0)};
}

ModelRows Read(const Dataset& dataset, const IteratorOptions& options) {
  ModelRows rows;
  EXPECT_OK(Ok(dataset.MakeIterator(options)).ForEach([&](const Element& element) {
    rows.push_back(RowOf(element.leaves()));
  }));
  return rows;
}

// Calls `check` on seeded random plans, until one fails.
void ForEachPlan(const std::function<void(const Twin&, Random&)>& check) {
  for (int seed = 0; seed < kPlans && !::testing::Test::HasFailure(); ++seed) {
    Random random(Mix(seed));
    const Twin twin = RandomTwin(random, 1 + seed % 7);
    SCOPED_TRACE(Cat("seed ", seed, ": ", twin.story));
    ASSERT_OK(twin.dataset);
    check(twin, random);
  }
}

TEST(PlanModel, EveryThreadCountAndBlockSizeGivesTheModelsEpochs) {
  ForEachPlan([](const Twin& twin, Random& /*random*/) {
    ASSERT_EQ(twin.dataset.indexed(), twin.indexed);
    for (const int64_t epoch : {0, 3}) {
      const ModelRows expected = twin.rows(Chance::OfEpoch(epoch));
      for (const int threads : {0, 1, 2, 5}) {
        for (const std::optional<int64_t> rows : {std::optional<int64_t>(), {1}, {3}, {1000}}) {
          ASSERT_EQ(Read(twin.dataset.AtEpoch(epoch), {.threads = threads, .block_rows = rows}),
                    expected)
              << "epoch " << epoch << ", threads " << threads << ", rows " << rows.value_or(0);
        }
      }
    }
  });
}

TEST(PlanModel, LookupsGiveTheModelsRows) {
  ForEachPlan([](const Twin& twin, Random& random) {
    if (!twin.indexed) return;
    const Dataset dataset = twin.dataset.AtEpoch(1);
    const ModelRows expected = twin.rows(Chance::OfEpoch(1));
    std::vector<int64_t> indices(expected.empty() ? 0 : random.Below(40));
    for (int64_t& index : indices) index = static_cast<int64_t>(random.Below(expected.size()));
    const Columns columns = Ok(dataset.Gather(indices));
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      ASSERT_EQ(RowOf({columns[0]->Row(i), columns[1]->Row(i), columns[2]->Row(i)}),
                expected[indices[i]]);
      ASSERT_EQ(RowOf(Ok(dataset.Get(indices[i])).leaves()), expected[indices[i]]);
    }
    EXPECT_EQ(Ok(dataset.Length()), expected.size());
    EXPECT_TRUE(Fails(dataset.Get(std::ssize(expected)), IndexError));
  });
}

TEST(PlanModel, SerializedPlansGiveTheModelsEpochs) {
  ForEachPlan([](const Twin& twin, Random& /*random*/) {
    const Dataset copy = Dataset::Deserialize(Ok(twin.dataset.Serialize()));
    ASSERT_EQ(Read(copy.AtEpoch(2), {}), twin.rows(Chance::OfEpoch(2)));
  });
}

}  // namespace
}  // namespace headrace::testing

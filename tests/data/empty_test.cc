// Zero rows, zero-width rows, and batches in which every row is empty.
#include "ops/array.h"
#include "ops/control.h"
#include "ops/math.h"
#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

// Images with `counts[i]` boxes of `width` numbers each.
Dataset Boxes(const Numbers& counts, int64_t width = 4) {
  return Range(std::ssize(counts)).Map([&](const Value& i) {
    return ops::Full({ops::Gather(Tensor::Vector(counts), i), width}, i);
  });
}

Shape ShapeAt(const Dataset& dataset, int64_t index) { return Ok(dataset.Get(index))->shape(); }

TEST(Empty, MapFnOverAnImageWithNoBoxesGivesAnEmptyValue) {
  const auto corners = [](const Value& boxes) {
    return ops::MapFn([](const Value& box) { return ops::Concat({box, box / 2}); }, boxes);
  };
  for (const Numbers& counts : {Numbers{0, 2, 0}, Numbers{0, 0, 0}}) {
    const Dataset mapped = Boxes(counts).Map(corners);
    EXPECT_EQ(ToString(mapped.spec()), "float64[None, 8]");
    EXPECT_EQ(ShapeAt(mapped, 0), (Shape{0, 8}));
    EXPECT_EQ(ShapeAt(mapped.PaddedBatch(3), 0), (Shape{3, counts[1], 8}));
  }
}

TEST(Empty, BatchesOfEmptyRowsKeepTheirShapes) {
  for (const int64_t width : {0, 4}) {
    const Dataset rows = Boxes({0, 0, 0}, width);
    for (const Dataset& source : {rows, rows.Materialize()}) {
      EXPECT_EQ(ShapeAt(source.Batch(2), 0), (Shape{2, 0, width}));
      EXPECT_EQ(ShapeAt(source.Shuffle().PaddedBatch(2), 1), (Shape{1, 0, width}));
      EXPECT_EQ(ShapeAt(source.RaggedBatch(2).Unbatch().Materialize(), 2), (Shape{0, width}));
      EXPECT_EQ(Ok(source.Unbatch().Materialize().Length()), 0);
      EXPECT_EQ(Flat(source.Map([](const Value& x) { return ops::Sum(x); })), Numbers(3, 0));
    }
  }
}

TEST(Empty, ZeroWidthRowsKeepTheirCount) {
  const Dataset rows = Boxes({2, 3}, 0);
  EXPECT_EQ(ShapeAt(rows.PaddedBatch(2), 0), (Shape{2, 3, 0}));
  EXPECT_EQ(Ok(rows.Unbatch().Materialize().Length()), 5);
  const auto sums = [](const Value& boxes) {
    return ops::MapFn([](const Value& box) { return ops::Sum(box); }, boxes);
  };
  EXPECT_EQ(Flat(rows.Map(sums)), Numbers(5, 0));
}

TEST(Empty, NoIndicesGiveColumnsOfNoRows) {
  const Columns none = Ok(Boxes({1, 2}).Shuffle().Gather({}));
  EXPECT_EQ(none->rows(), 0);
  EXPECT_EQ(ToString(none->spec()), "int64[None, 4]");
  EXPECT_EQ(Flat(Concat({Range(0), Range(0).Materialize()}).Shuffle().PaddedBatch(3)), Numbers());
}

}  // namespace
}  // namespace headrace::testing

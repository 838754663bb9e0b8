// Reading stores: round trips, damage, and files that change while open.
#include "data/store/store.h"

#include <thread>

#include "data/store/format.h"
#include "data/store/store_source.h"
#include "runtime/rearrange.h"
#include "tests/data/table_model.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

const Spec& EveryLayout() {
  static const Spec& spec = *new Spec(Spec::Dict({{"id", TensorSpec{DType::kInt64}},
                                                  {"box", TensorSpec{DType::kInt16, {kVaries, 2}}},
                                                  {"words", TensorSpec{DType::kStr, {kVaries}}}}));
  return spec;
}

class StoreTest : public ::testing::Test {
 protected:
  SourcePtr Write(const Contents& contents) {
    fs::remove(path_);
    return Ok(KeepInStore(contents, {path_, "print", "the plan"}));
  }
  void Overwrite(int64_t offset, std::string_view bytes) {
    std::fstream(path_, std::ios::in | std::ios::out | std::ios::binary).seekp(offset) << bytes;
  }
  // Opening a file that was only just written waits for the clock to tick.
  void Backdate() {
    fs::last_write_time(path_, fs::last_write_time(path_) - std::chrono::hours(1));
  }
  // Any error of opening the store and reading all of it. What is read must be right.
  Status ReadAll(const TableModel& model) {
    HR_ASSIGN_OR_RETURN(const SourcePtr source, store::OpenSource(path_));
    return model.CompareAll(*source);
  }

  const Scratch scratch_;
  const std::string path_ = scratch_.Path("rows.hr");
};

TEST_F(StoreTest, HoldsAnyRows) {
  for (int seed = 0; seed < 50; ++seed) {
    TableModel model(seed, seed % 10 * 13);
    const SourcePtr source = Write(model.contents({2, true}));
    model.ExpectHeldBy(*source);
    const SourcePtr reopened = SavedAndRestored(*source);
    model.ExpectHeldBy(*reopened);
    EXPECT_EQ(reopened->lineage().draws, 2);
    EXPECT_TRUE(reopened->lineage().sharded);
    EXPECT_OK(VerifyStore(path_));
  }
}

TEST_F(StoreTest, LargeColumnsSpillAndGiveTheSameBytesInAnyBlocks) {
  const TensorSpec wide = {DType::kUInt8, {100'000}};
  TableModel model(1, Spec::Tuple({wide, EveryLayout(), wide, wide}), 7);
  const auto write = [&](int64_t block_rows) {
    const Block rows = model.Rows(0, 7);
    const Block all = Ok(Join(std::vector<Block>(18, rows)));
    std::vector<Block> blocks;
    for (int64_t row = 0; row < all.rows; row += block_rows) {
      blocks.push_back(all.Slice(row, std::min(block_rows, all.rows - row)));
    }
    const SourcePtr source = Write(ContentsOf(model.spec(), blocks));
    const std::vector<Column> read =
        Ok(source->Read(Indices::Range(0, all.rows), std::vector<bool>(6, true)));
    for (size_t leaf = 0; leaf < read.size(); ++leaf) {
      for (int64_t row = 0; row < all.rows; ++row) {
        EXPECT_TRUE(Spelled(read[leaf].Row(row)) == Spelled(all.columns[leaf].Row(row)));
      }
    }
    return FileContents(path_);
  };
  EXPECT_TRUE(write(3) == write(50));
}

TEST_F(StoreTest, InspectReportsTheFooter) {
  TableModel model(1, EveryLayout(), 9);
  Write(model.contents());
  const StoreInfo info = Ok(InspectStore(path_));
  EXPECT_EQ(Cat(info.rows, ' ', info.format_version, ' ', info.fingerprint, ' ', info.plan),
            "9 1 print the plan");
  EXPECT_EQ(info.spec, EveryLayout());
  EXPECT_EQ(info.bytes, fs::file_size(path_));

  Progress last;
  EXPECT_OK(VerifyStore(path_, [&](const Progress& now) { return last = now, true; }));
  EXPECT_EQ(last.rows, 9);
  EXPECT_EQ(last.bytes, info.bytes);
  EXPECT_TRUE(Fails(VerifyStore(path_, [](const Progress&) { return false; }), CancelledError));
}

TEST_F(StoreTest, OtherFilesAreNotStores) {
  EXPECT_TRUE(Fails(Open(path_), FileNotFoundError, {path_, "store_test.cc"}));
  EXPECT_FALSE(IsStore(scratch_.root()));
  for (const std::string& text : {std::string(), std::string(500, 'x')}) {
    scratch_.Write("rows.hr", text);
    EXPECT_FALSE(IsStore(path_));
    EXPECT_TRUE(Fails(Open(path_), DataError, {path_, "not a Headrace store"}));
  }
}

TEST_F(StoreTest, EveryFlippedByteAndEveryCutIsFound) {
  TableModel model(1, EveryLayout(), 6);
  Write(model.contents());
  const std::string good = FileContents(path_);
  for (size_t i = 0; i < good.size(); ++i) {
    Overwrite(i, std::string(1, static_cast<char>(good[i] ^ (1 << i % 8))));
    Backdate();
    ASSERT_TRUE(Fails(ReadAll(model), DataError, {path_, "damaged"})) << i;
    ASSERT_TRUE(Fails(VerifyStore(path_), DataError, {path_})) << i;
    ASSERT_TRUE(IsStore(path_));
    Overwrite(i, good.substr(i, 1));
  }
  EXPECT_OK(ReadAll(model));
  for (size_t size = good.size(); size-- > 0;) {
    fs::resize_file(path_, size);
    Backdate();
    ASSERT_TRUE(Fails(ReadAll(model), DataError, {path_})) << size;
  }
}

TEST_F(StoreTest, DamageFailsOnlyTheRowsNearIt) {
  TableModel model(1, TensorSpec{DType::kUInt8, {1 << 15}}, 20);
  Write(model.contents());
  Overwrite(10 << 15, "damage");  // the header shifts row 9's end into the part that starts here
  const SourcePtr source = Ok(store::OpenSource(path_));
  const std::vector<int64_t> sound = {19, 0, 8, 11, 3, 5, 7, 13, 15, 17};
  EXPECT_OK(model.Compare(*source, Indices::List(sound)));
  const std::vector<int64_t> with_bad = {19, 0, 8, 11, 3, 5, 7, 10, 15, 17};
  EXPECT_TRUE(Fails(model.Compare(*source, Indices::List(with_bad)), DataError, {"row 10 of"}));
  EXPECT_TRUE(Fails(model.CompareAll(*source), DataError, {"row 9 of " + path_, "checksum"}));
}

TEST_F(StoreTest, AWrongFooterWithARightChecksumIsHarmless) {
  TableModel model(1, EveryLayout(), 6);
  Write(model.contents());
  const std::string good = FileContents(path_);
  const size_t end = good.size() - sizeof(store::Trailer);
  store::Trailer trailer;
  std::memcpy(&trailer, &good[end], sizeof(trailer));
  int refused = 0;
  for (size_t i = 0; i < trailer.footer_size * 8; ++i) {
    std::string footer = good.substr(end - trailer.footer_size, trailer.footer_size);
    footer[i / 8] = static_cast<char>(footer[i / 8] ^ (1 << i % 8));
    trailer.footer_checksum = store::Hash(footer, 0);
    Overwrite(end - footer.size(), Cat(footer, store::AsBytes(std::span(&trailer, 1))));
    Backdate();
    const Status status = VerifyStore(path_);
    ASSERT_TRUE(status.ok() || DataError.Is(status)) << status;
    refused += status.ok() ? 0 : 1;
  }
  EXPECT_GT(refused, trailer.footer_size * 4);
}

TEST_F(StoreTest, WrongRowsWithRightChecksumsAreFound) {
  const auto read = [&](const Column& column) {
    Write(ContentsOf(column.spec(), {{1, {column}}}));
    return VerifyStore(path_);
  };
  const auto numbers = [](const std::vector<int64_t>& items) {
    return Tensor::Vector(items).buffer();
  };
  const TensorSpec matrix = {DType::kInt64, {kVaries, 2}};
  const Buffer two = numbers({7, 8});
  EXPECT_OK(read(Column::Ragged(matrix, two, numbers({0, 2}), numbers({1, 2}))));
  for (const std::vector<int64_t>& shape : {std::vector<int64_t>{2, 2}, {2, 1}, {-1, -2}}) {
    EXPECT_TRUE(Fails(read(Column::Ragged(matrix, two, numbers({0, 2}), numbers(shape))), DataError,
                      {"row 0 of", "shape"}));
  }
  for (const int64_t end : {4, -2}) {
    EXPECT_TRUE(Fails(read(Column::Ragged(matrix, two, numbers({0, end}), numbers({2, 2}))),
                      DataError, {"offset"}));
  }
  const std::vector<std::string_view> halves = {"\xC3", "\xA9"};
  EXPECT_TRUE(Fails(read(Column::RowsOf(Tensor::Strings(halves, {1, 2}))), DataError, {"UTF-8"}));
}

TEST_F(StoreTest, ThePartsOfARaggedBatchMustAgree) {
  using Numbers = std::vector<int64_t>;
  const Spec spec =
      Spec::Tuple({TensorSpec{DType::kInt64}, RaggedSpec({DType::kInt64, {kVaries, 2}})});
  const auto write = [&](const Numbers& offsets, const Numbers& dims) {
    const Tensor parts[] = {
        Tensor({DType::kInt64}, Tensor::Vector(Numbers{7}).buffer()),
        Tensor::Vector(Numbers{1, 2, 3, 4, 5, 6}), Tensor::Vector(offsets),
        Tensor({DType::kInt64, {std::ssize(dims) / 2, 2}}, Tensor::Vector(dims).buffer())};
    Block block = {1};
    for (size_t leaf = 0; leaf < std::size(parts); ++leaf) {
      block.columns.push_back(Column::FromRows(spec.leaves()[leaf], {&parts[leaf], 1}));
    }
    return Write(ContentsOf(spec, {block}));
  };
  write({0, 2, 6}, {1, 2, 2, 2});
  EXPECT_OK(VerifyStore(path_));
  const std::pair<Numbers, Numbers> wrong[] = {
      {{0, 2, 6}, {1, 2, 900, 2}}, {{0, 2, 6}, {2, 2, 1, 2}},
      {{0, 2, 8}, {1, 2, 3, 2}},   {{2, 4, 6}, {1, 2, 1, 2}},
      {{0, 6}, {3, 2, 0, 2}},      {{0, INT64_MIN, 6}, {1, 2, 2, 2}},
      {{0, 8, 6}, {4, 2, -1, 2}},  {{}, {}}};
  for (const auto& [offsets, dims] : wrong) {
    const SourcePtr source = write(offsets, dims);
    EXPECT_TRUE(Fails(VerifyStore(path_), DataError, {"row 0 of", "ragged batch"}));
    EXPECT_TRUE(Fails(source->Read(Indices::Range(0, 1), {false, false, true, false}), DataError));
    EXPECT_OK(source->Read(Indices::Range(0, 1), {true, false, false, false}));
  }
}

TEST_F(StoreTest, ANewerVersionSaysSo) {
  TableModel model(1, EveryLayout(), 1);
  Write(model.contents());
  Overwrite(8, "\2");
  Overwrite(fs::file_size(path_) - 16, "\2");
  EXPECT_TRUE(Fails(Open(path_), DataError, {"version 2", "newer", "Upgrade"}));
}

TEST_F(StoreTest, ChangesWhileOpenAreErrors) {
  const TensorSpec spec = {DType::kUInt8, {1000}};
  TableModel model(1, spec, 200);
  TableModel other(2, spec, 200);
  Write(other.contents());
  const std::string other_bytes = FileContents(path_);
  const std::vector<std::function<void()>> changes = {
      [&] { fs::resize_file(path_, 0); }, [&] { fs::resize_file(path_, fs::file_size(path_) - 1); },
      [&] { Overwrite(0, other_bytes); },
      [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));  // file times are coarse
        Overwrite(150'100, "damage");
      }};
  for (const auto& change : changes) {
    const SourcePtr source = Write(model.contents());
    EXPECT_OK(model.CompareAll(*source));
    change();
    EXPECT_TRUE(Fails(model.Compare(*source, Indices::Range(150, 1)), DataError, {path_}));
    EXPECT_TRUE(Fails(model.CompareAll(*source), DataError, {path_, "changed"}));
    EXPECT_TRUE(Fails(source->Save(), DataError, {path_}));
  }
}

TEST_F(StoreTest, ASavedStoreIsRestoredOnlyWithTheSameRows) {
  TableModel model(1, EveryLayout(), 9);
  const Resource::State saved = Ok(Write(model.contents())->Save());
  Ok(KeepInStore(model.contents(), {path_, "another plan with the same rows"}));
  EXPECT_OK(Restore(saved));
  TableModel other(2, EveryLayout(), 9);
  Write(other.contents());
  EXPECT_TRUE(Fails(Restore(saved), DataError, {path_, "changed"}));
}

TEST_F(StoreTest, ThreadsVerifyAndReadTogether) {
  TableModel model(1, Spec::Tuple({TensorSpec{DType::kUInt8, {4000}}, EveryLayout()}), 100);
  const SourcePtr source = Write(model.contents());
  const auto read = [&] {
    for (int64_t row = 0; row < 100; ++row) {
      EXPECT_OK(model.Compare(*source, Indices::Range(row, 1)));
    }
  };
  const std::jthread other(read);
  read();
}

// Never write this file again: it shows that stores of format 1 still open.
TEST(StoreFormat, Version1Opens) {
  const std::string path = HEADRACE_TEST_FOLDER "/data/format-1.hr";
  EXPECT_OK(VerifyStore(path));
  const Dataset dataset = Open(path);
  EXPECT_EQ(ToString(dataset.spec()),
            R"({"id": int64, "box": int16[None, 2], "words": str[None], "pair": (bool, bytes)})");
  EXPECT_EQ(Ok(dataset.Length()), 3);
  const Element last = Ok(dataset.Get(2));
  EXPECT_THAT(Items<int64_t>(*last["id"]), ElementsAre(-5'000'000'000));
  EXPECT_EQ(last["box"]->shape(), (Shape{2, 2}));
  EXPECT_THAT(Items<int16_t>(*last["box"]), ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(Items<std::string>(*last["words"]), ElementsAre("Việt", "", "Nam"));
  EXPECT_THAT(Items<bool>(*last["pair"][0]), ElementsAre(true));
  EXPECT_THAT(Items<std::string>(*last["pair"][1]), ElementsAre(std::string(40'000, '\xFF')));
  EXPECT_EQ(Ok(dataset.Get(1))["box"]->shape(), (Shape{0, 2}));
}

// Nor this one.
TEST(StoreFormat, Version1WithRaggedBatchesOpens) {
  const std::string path = HEADRACE_TEST_FOLDER "/data/format-1-ragged.hr";
  EXPECT_OK(VerifyStore(path));
  const Dataset dataset = Open(path);
  EXPECT_EQ(dataset.spec(), RaggedSpec({DType::kInt64, {kVaries, 2}}));
  EXPECT_EQ(Ok(dataset.Length()), 2);
  const std::vector<Tensor> parts = Ok(dataset.Get(1)).leaves();
  EXPECT_THAT(Items<int64_t>(parts[0]), ElementsAre(3, 4, 5, 6, 7, 8));
  EXPECT_THAT(Items<int64_t>(parts[1]), ElementsAre(0, 4, 4, 6));
  EXPECT_THAT(Items<int64_t>(parts[2]), ElementsAre(2, 2, 0, 2, 1, 2));
}

}  // namespace
}  // namespace headrace::testing

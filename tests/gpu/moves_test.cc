// The kernel, against a byte-by-byte model.
#include <random>
#include <string>
#include <vector>

#include "tests/gpu/gpu_suite.h"

namespace headrace::testing {
namespace {

Buffer OnGpu(const std::string& bytes) {
  return Ok(Transfer(Buffer::CopyOf(bytes.data(), std::ssize(bytes)), kGpu));
}

std::string OnHost(const Buffer& buffer) {
  const Buffer host = Ok(Transfer(buffer, Device{}));
  return {host.data(), static_cast<size_t>(host.size())};
}

// Random moves from one buffer to another, and the bytes that they should leave.
class RandomMoves {
 public:
  explicit RandomMoves(int seed) : random_(seed), item_(int64_t{1} << Below(5)) {
    for (char& byte : source_) byte = static_cast<char>(random_());
    from_ = OnGpu(source_);
    to_ = OnGpu(expected_);
    indices_.resize(1 + Below(50));
    for (int64_t& index : indices_) index = Below(kRows);
    moves_.indices = indices_;
    for (int64_t count = 1 + Below(200); count > 0 && at_ < kBytes / 2; --count) Add();
  }

  const Moves& moves() const { return moves_; }
  bool Happened() const { return OnHost(to_) == expected_; }

 private:
  static constexpr int64_t kBytes = 1 << 17;
  static constexpr int64_t kRows = 40;

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  void Add() {
    at_ += Below(2) * Below(4) * item_;  // often none, so that moves share words
    char* to = to_.data() + at_;
    const int64_t offset = Below(100) * item_;
    const int64_t bytes = (1 + Below(Below(20) == 0 ? 3000 : 12)) * item_;
    const int64_t kind = Below(3);
    if (kind == 0) {
      moves_.copies.push_back({to, from_.data() + offset, bytes});
      for (int64_t i = 0; i < bytes; ++i) expected_[at_++] = source_[offset + i];
    } else if (kind == 1) {
      const uint64_t pattern = random_();
      moves_.fills.push_back({to, bytes, pattern});
      for (const int64_t end = at_ + bytes; at_ < end; ++at_) {
        expected_[at_] = static_cast<char>(pattern >> (at_ % 8 * 8));
      }
    } else {
      const int64_t row = (1 + Below(Below(2) == 0 ? 3 : 40)) * item_;
      moves_.gathers.push_back({to, from_.data() + offset, row});
      for (const int64_t index : indices_) {
        for (int64_t i = 0; i < row; ++i) expected_[at_++] = source_[offset + index * row + i];
      }
    }
  }

  std::mt19937_64 random_;
  const int64_t item_;  // every address and size is a multiple of it
  std::string source_ = std::string(kBytes / 2, 0);
  std::string expected_ = std::string(kBytes, '.');
  Buffer from_;
  Buffer to_;
  std::vector<int64_t> indices_;
  Moves moves_;
  int64_t at_ = 0;
};

using MovesTest = GpuSuite;
HR_ON_FAKE_AND_REAL_GPU(MovesTest);

TEST_P(MovesTest, RandomMovesMatchTheModelAndTouchNothingElse) {
  for (int seed = 0; seed < 200; ++seed) {
    const RandomMoves random(seed);
    ASSERT_OK(gpu().Launch(random.moves()));
    ASSERT_TRUE(random.Happened()) << "seed " << seed;
  }
}

TEST_P(MovesTest, GathersARowPastFourGibibytes) {
  constexpr int64_t kLast = (int64_t{1} << 31) + 5;
  const Buffer table = gpu().Allocate(2 * (kLast + 1));
  ASSERT_OK(gpu().Upload(table.data(), "ab", 2));
  ASSERT_OK(gpu().Upload(table.data() + 2 * kLast, "yz", 2));
  const std::vector<int64_t> indices = {kLast, 0, kLast};
  const Buffer rows = gpu().Allocate(6);
  ASSERT_OK(gpu().Launch({.gathers = {{rows.data(), table.data(), 2}}, .indices = indices}));
  EXPECT_EQ(OnHost(rows), "yzabyz");
}

TEST_P(MovesTest, UploadsMoreThanOneStagingSlot) {
  std::string bytes((3 << 20) + 1, 0);
  for (size_t i = 0; i < bytes.size(); i += 251) bytes[i] = static_cast<char>(i);
  EXPECT_TRUE(OnHost(OnGpu(bytes)) == bytes);
}

TEST_P(MovesTest, RunningOutOfMemoryNamesTheSize) {
  const Status status = CatchAllocation([&] {
    gpu().Allocate(int64_t{1} << 45);
    return OkStatus();
  });
  EXPECT_TRUE(Fails(status, MemoryError, {"35184372088832 bytes", "cuda:0"}));
  EXPECT_EQ(OnHost(OnGpu("still works")), "still works");
}

// Runs a single thread of a huge launch, which touches only a page or two.
TEST(MoveThread, NumbersWordsAndBytesPastTwoToThe32) {
  constexpr int64_t kRow = (int64_t{1} << 31) + 3;
  const std::unique_ptr<char[]> from(new char[kRow]);
  const std::unique_ptr<char[]> to(new char[2 * kRow]);
  std::memcpy(from.get() + kRow - 6, "ending", 6);
  const std::vector<int64_t> indices = {0, 0};
  // No thread that runs here reaches these fills.
  Moves moves = {.gathers = {{to.get(), from.get(), kRow}}, .indices = indices};
  moves.fills.assign(40, {to.get(), kRow, 0});

  const gpu::PackedMoves packed(moves);
  const gpu::MoveTable table = packed.TableAt(packed.buffer().data());
  ASSERT_GT(table.words, int64_t{1} << 32);
  EXPECT_EQ(packed.Blocks(1000), 1000);
  RunMoveThread(table, table.words - 1, table.words);
  EXPECT_EQ(std::string_view(to.get() + 2 * kRow - 6, 6), "ending");
}

TEST(FakeGpuDeathTest, TheHostCannotTouchItsMemory) {
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const FakeDriver fake;
  const Buffer buffer = OnGpu("abc");
  EXPECT_DEATH(*buffer.data<volatile char>() = 0, "");
}

}  // namespace
}  // namespace headrace::testing

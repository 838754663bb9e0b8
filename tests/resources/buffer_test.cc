#include "resources/buffer.h"

#include <cstring>

#include "runtime/random.h"
#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

TEST(Buffer, LiveBuffersNeverOverlapThroughRandomReuse) {
  Random random(1);
  std::vector<Buffer> live(64);
  for (int round = 0; round < 1500; ++round) {
    const size_t slot = random.Below(live.size());
    const std::string_view old(live[slot].data(), live[slot].size());
    ASSERT_TRUE(old == std::string(old.size(), static_cast<char>(slot)));
    const auto bytes = static_cast<int64_t>(random.Below(uint64_t{1} << random.Below(23)));
    live[slot] = Buffer::Allocate(bytes);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(live[slot].data()) % 16, 0);
    std::memset(live[slot].data(), static_cast<int>(slot), bytes + Buffer::kPadding);
  }
}

TEST(Buffer, SlicesAndBundlesKeepTheirOwnerAlive) {
  auto owner = std::make_shared<std::string>("headrace");
  const std::weak_ptr<std::string> watch = owner;
  const char* data = owner->data();
  Buffer slice = Buffer::Wrap(data, 8, std::move(owner)).Slice(4, 4);
  EXPECT_EQ(std::string_view(slice.data(), slice.size()), "race");
  Buffer bundle = Buffer::Bundle({{std::exchange(slice, {}), Buffer::Allocate(1)}});
  EXPECT_FALSE(watch.expired());
  bundle = {};
  EXPECT_TRUE(watch.expired());
}

TEST(Buffer, SizesThatOverflowAreRefused) {
  EXPECT_THROW(Buffer::AllocateItems(int64_t{1} << 62, 8), AllocationError);
  EXPECT_THROW(Buffer::Allocate(-1), AllocationError);
}

}  // namespace
}  // namespace headrace::testing

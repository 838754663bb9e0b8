#include "ops/byte_scan.h"

#define HWY_WANT_AVX3_DL  // as byte_scan.cc does
#include <hwy/targets.h>

#include <random>

#include "absl/strings/str_split.h"
#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

using Texts = std::vector<std::string>;

// Runs each test once for every instruction set that this CPU has.
class ByteScanTest : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // From nearly all separators to words that span several blocks.
  std::string RandomText() {
    constexpr std::string_view kSeparators = " ,,\t\n\v\f\r";
    constexpr std::string_view kLetters("a\0\x08\x0E\x1F!\x85\xA0\xFF", 9);
    const unsigned gap = 1 << random_() % 9;
    std::string text(random_() % 4 == 0 ? 63 + random_() % 3 : random_() % 300, ' ');
    for (char& byte : text) {
      const std::string_view from = random_() % (gap + 1) == 0 ? kSeparators : kLetters;
      byte = from[random_() % from.size()];
    }
    return text;
  }

 private:
  std::mt19937 random_{1};
};

Texts NaiveSplit(const std::string& text, const std::string& separator) {
  if (!separator.empty()) return absl::StrSplit(text, separator);
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty());
}

TEST_P(ByteScanTest, SplitsLikeANaiveLoop) {
  Texts texts = {"", std::string(128, 'a'), std::string(1000, ','), ""};
  for (int i = 0; i < 500; ++i) texts.back() += "a ";
  for (int i = 0; i < 400; ++i) texts.push_back(RandomText());
  // A few texts at a time, so that the list of parts has to grow.
  const Tensor padded = Tensor::Strings(texts, DType::kBytes);
  for (const std::string separator : {"", ",", ",,"}) {
    for (size_t first = 0; first < texts.size(); first += 4) {
      std::array<int64_t, 5> offsets = {};
      const Buffer parts = SplitTexts(padded.values<const std::string_view>().subspan(first, 4),
                                      separator, &offsets[1]);
      const auto* views = parts.data<std::string_view>();
      ASSERT_EQ(parts.span<std::string_view>().size(), offsets.back());
      for (size_t i = 0; i < 4; ++i) {
        ASSERT_EQ(Texts(views + offsets[i], views + offsets[i + 1]),
                  NaiveSplit(texts[first + i], separator));
      }
    }
  }
}

TEST_P(ByteScanTest, FindsEveryByte) {
  Texts texts = {"", std::string(1 << 16, ',')};
  for (int i = 0; i < 200; ++i) texts.push_back(RandomText());
  const Tensor padded = Tensor::Strings(texts, DType::kBytes);
  for (const std::string_view text : padded.values<const std::string_view>()) {
    std::vector<uint16_t> expected;
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] == ',') expected.push_back(i);
    }
    std::vector<uint16_t> found(text.size() + 64);
    found.resize(FindByte(text, ',', found.data()));
    ASSERT_EQ(found, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, ByteScanTest,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace headrace::testing

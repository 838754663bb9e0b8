#include "ops/strings.h"

#include <cmath>

#include "runtime/variable.h"
#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

template <typename T = std::string>
std::vector<T> Result(const Value& value) {
  return Items<T>(Ok(value.Evaluate()));
}
std::string Text(const Value& value) { return Result(value).at(0); }
Tensor Bytes(std::string_view bytes) { return Tensor::String(bytes, DType::kBytes); }

TEST(StringsTest, SplitsOnAsciiWhiteSpaceOrASeparator) {
  EXPECT_THAT(Result(ops::Split(" a\tb\u00A0c \r\n d")), ElementsAre("a", "b\u00A0c", "d"));
  EXPECT_THAT(Result(ops::Split("  ")), IsEmpty());
  EXPECT_THAT(Result(ops::Split(",a,,b", ",")), ElementsAre("", "a", "", "b"));
  EXPECT_THAT(Result(ops::Split("", ",")), ElementsAre(""));
  EXPECT_THAT(Result(ops::Split("a→b→", "→")), ElementsAre("a", "b", ""));
  EXPECT_EQ(ops::Split(Bytes("a\xFF-"), "\xFF").dtype(), DType::kBytes);
  EXPECT_TRUE(Fails(ops::Split("a", ""), SpecError, {"empty"}));
  EXPECT_TRUE(Fails(ops::Split("é", "\xC3"), SpecError, {"sep", "UTF-8"}));
  EXPECT_TRUE(Fails(ops::Split(Constant({"a", "b"})), SpecError, {"str[2]"}));
  EXPECT_TRUE(Fails(ops::Split(1), SpecError, {"int64", "strings_test.cc"}));
}

TEST(StringsTest, JoinsAnArrayOrScalars) {
  EXPECT_EQ(Text(ops::Join(Constant({"", "a", "b"}), ", ")), ", a, b");
  EXPECT_EQ(Text(ops::Join(ops::Split(""), "-")), "");
  EXPECT_EQ(Text(ops::Join({"a", "b"}, "/")), "a/b");
  EXPECT_EQ(ops::Join({"a", Bytes("\xFF")}).dtype(), DType::kBytes);
  EXPECT_TRUE(Fails(ops::Join({"a", Constant({"b", "c"})}), SpecError, {"str[2]"}));
}

TEST(StringsTest, ChangesCaseAsPythonDoes) {
  EXPECT_EQ(Text(ops::Lower("@AZ[ VIỆT İ Ⱥ")), "@az[ việt i\u0307 ⱥ");
  EXPECT_EQ(Text(ops::Lower("ΟΔΟΣ Σ ΑΣ'Α Α.Σ.")), "οδος σ ασ'α α.ς.");
  EXPECT_EQ(Text(ops::Upper("`az{ straße ﬁ ŉ ẞ ı")), "`AZ{ STRASSE FI ʼN ẞ I");
  EXPECT_EQ(Text(ops::Lower(Bytes("AÉ\xFF"))), "aÉ\xFF");
  const Value matrix = ops::Upper(Constant({{"a", ""}, {"é", "c"}}));
  EXPECT_EQ(matrix.shape(), (Shape{2, 2}));
  EXPECT_THAT(Result(matrix), ElementsAre("A", "", "É", "C"));
}

TEST(StringsTest, StripsWholeCharacters) {
  EXPECT_EQ(Text(ops::Strip("\u00A0\t a b\u3000\x1F\n")), "a b");
  EXPECT_EQ(Text(ops::Strip(" \n")), "");
  EXPECT_EQ(Text(ops::Strip(Bytes(" \xA0z\v"))), "\xA0z");
  EXPECT_EQ(Text(ops::Strip("é.èxé", ".é")), "èx");
  EXPECT_EQ(Text(ops::Strip(" a", "")), " a");
}

TEST(StringsTest, ReplacesEveryMatch) {
  EXPECT_EQ(Text(ops::RegexReplace("a1 é22", R"((\pL)(\d+))", R"(\2\1)")), "1a 22é");
  EXPECT_EQ(Text(ops::RegexReplace("é", "", "-")), "-é-");
  EXPECT_EQ(Text(ops::RegexReplace(Bytes("é\xFF"), ".", "x")), "xxx");
  EXPECT_TRUE(Fails(ops::RegexReplace("a", "(?=a)", ""), SpecError, {"(?=a)", "RE2"}));
  EXPECT_TRUE(Fails(ops::RegexReplace("a", "a", R"(\1)"), SpecError, {"rewrite"}));
  EXPECT_TRUE(Fails(ops::RegexReplace("é", R"(^\C)", ""), DataError, {"cut a character"}));
}

TEST(StringsTest, ParsesNumbers) {
  EXPECT_THAT(Result<float>(ops::ToNumber(Constant({" +1.5\t", "-2e3", ".5", "1e-60", "-inf"}))),
              ElementsAre(1.5F, -2000.0F, 0.5F, 0.0F, -INFINITY));
  EXPECT_TRUE(std::isnan(Result<float>(ops::ToNumber("NaN")).at(0)));
  EXPECT_THAT(Result<double>(ops::ToNumber("1e300", DType::kFloat64)), ElementsAre(1e300));
  EXPECT_THAT(Result<int8_t>(ops::ToNumber(Constant({"-128", "+007"}), DType::kInt8)),
              ElementsAre(-128, 7));
  EXPECT_THAT(Result<uint64_t>(ops::ToNumber("18446744073709551615", DType::kUInt64)),
              ElementsAre(UINT64_MAX));
}

TEST(StringsTest, RefusesWhatIsNotQuiteANumber) {
  for (const char* junk : {"", " ", "+", "+-1", "++1", "1,5", "1 2", "0x10", "1e", "12kg"}) {
    EXPECT_TRUE(Fails(ops::ToNumber(junk), DataError, {Quote(junk), "float32"}));
    EXPECT_TRUE(Fails(ops::ToNumber(junk, DType::kInt32), DataError, {Quote(junk), "int32"}));
  }
  EXPECT_TRUE(Fails(ops::ToNumber("1e39"), DataError, {"1e39", "does not fit"}));
  EXPECT_TRUE(Fails(ops::ToNumber("128", DType::kInt8), DataError, {"does not fit"}));
  EXPECT_TRUE(Fails(ops::ToNumber("-1", DType::kUInt8), DataError, {"-1"}));
  EXPECT_TRUE(Fails(ops::ToNumber("1.0", DType::kInt64), DataError, {"1.0"}));
  EXPECT_TRUE(Fails(ops::ToNumber("1", DType::kBool), SpecError, {"bool"}));
}

TEST(StringsTest, HashesAsTensorFlowDoes) {
  EXPECT_THAT(Result<int64_t>(ops::HashBucket(Constant({"Hello", "TensorFlow", "2.x"}), 3)),
              ElementsAre(0, 2, 2));
  EXPECT_TRUE(Fails(ops::HashBucket("a", 0), SpecError, {"positive"}));
}

TEST(StringsTest, TellsCharactersFromBytes) {
  EXPECT_THAT(Result<int64_t>(ops::StringLength(Constant({"", "việt", "😀"}))),
              ElementsAre(0, 4, 1));
  EXPECT_THAT(Result<int64_t>(ops::StringLength(ops::Encode("việt"))), ElementsAre(6));
  EXPECT_THAT(Result<uint8_t>(ops::ToBytes("aé")), ElementsAre(0x61, 0xC3, 0xA9));
  EXPECT_EQ(ops::Decode(Bytes("é")).dtype(), DType::kStr);
  EXPECT_TRUE(Fails(ops::Decode(Bytes("caf\xE9")), DataError, {"byte 4 (0xE9)", "\"caf\""}));
  EXPECT_TRUE(Fails(ops::Decode(Bytes("\xED\xA0\x80")), DataError, {"byte 1"}));  // a surrogate
}

TEST(StringsTest, ReadsFiles) {
  const Scratch folder;
  const Tensor paths =
      Tensor::Strings(std::vector{folder.Write("a", "\xFF"), folder.Write("b", "")});
  EXPECT_THAT(Result(ops::ReadFile(paths)), ElementsAre("\xFF", ""));
  EXPECT_TRUE(Fails(ops::ReadFile(folder.Path("c")), FileNotFoundError, {folder.Path("c")}));
}

}  // namespace
}  // namespace headrace::testing

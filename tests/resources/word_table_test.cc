#include "resources/word_table.h"

#include <map>
#include <random>

#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

std::vector<int64_t> Lookup(const WordTable& table, const std::vector<std::string>& words) {
  std::vector<int64_t> ids(words.size());
  table.Lookup(Tensor::Strings(words).values<const std::string_view>(), ids.data());
  return ids;
}

// Few letters and a common stem, so that words differ in one byte or only in their length.
std::string SimilarWord(std::mt19937& random) {
  std::string word(random() % 20, '\0');
  for (size_t i = random() % (word.size() + 1); i < word.size(); ++i) word[i] = random() % 3;
  return word;
}

TEST(WordTableTest, AgreesWithAMap) {
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 2, 3, 7, 8, 9, 100, 5000}) {
    for (const WordTable::Unknown unknown : {WordTable::Unknown{}, {0, 0}, {99, 0}, {-1, 7}}) {
      std::map<std::string, int64_t> model;
      std::vector<std::string> words;
      while (words.size() < size) {
        const std::string word = SimilarWord(random);
        if (model.emplace(word, words.size()).second) words.push_back(word);
      }
      const auto table = Ok(WordTable::Make(Tensor::Strings(words), unknown));
      for (int i = 0; i < 1000; ++i) words.push_back(SimilarWord(random));
      const std::vector<int64_t> ids = Lookup(*table, words);
      for (size_t i = 0; i < words.size(); ++i) {
        const int64_t missing =
            unknown.buckets > 0 ? size + BucketOf(words[i], unknown.buckets) : unknown.id;
        const bool known = model.contains(words[i]);
        ASSERT_EQ(ids[i], known ? model[words[i]] : missing) << Quote(words[i]);
        ASSERT_EQ(table->Find(words[i]), known ? std::optional(ids[i]) : std::nullopt);
      }
    }
  }
}

TEST(WordTableTest, HoldsManyNumberedWords) {
  std::vector<std::string> words;
  words.reserve(200'000);
  for (int i = 0; i < 200'000; ++i) words.push_back(Cat(i % 2 == 0 ? "" : "a-long-prefix-", i));
  const std::vector<int64_t> ids = Lookup(*Ok(WordTable::Make(Tensor::Strings(words), {})), words);
  for (size_t i = 0; i < ids.size(); ++i) ASSERT_EQ(ids[i], i);
}

TEST(WordTableTest, BucketsAreFarmHashFingerprints) {
  EXPECT_EQ(BucketOf("a", 1'000'000'007), 12917804110809363939U % 1'000'000'007);
}

TEST(WordTableTest, ReportsTheEarliestRepeat) {
  std::optional<WordTable::Repeat> repeat;
  const auto table = WordTable::Make(Tensor::Strings({"a", "b", "c", "b", "a", "b"}), {}, &repeat);
  EXPECT_TRUE(Fails(table, DataError, {"\"b\""}));
  ASSERT_TRUE(repeat);
  EXPECT_EQ(repeat->first, 1);
  EXPECT_EQ(repeat->again, 3);
}

TEST(WordTableTest, RestoresWhatItSavedAndNothingDamaged) {
  Resource::State state = Ok(Ok(WordTable::Make(Tensor::Strings({"a", "b", "c"}), {7, 0}))->Save());
  const auto table = std::static_pointer_cast<WordTable>(Ok(Restore(state)));
  EXPECT_EQ(Lookup(*table, {"c", "z", "a"}), (std::vector<int64_t>{2, 7, 0}));
  state.tensors[1] = Tensor::Vector<int64_t>({0, -1});
  EXPECT_TRUE(Fails(Restore(state), SpecError, {"oov_buckets"}));
  state.tensors.pop_back();
  EXPECT_TRUE(Fails(Restore(state), DataError, {"damaged"}));
}

}  // namespace
}  // namespace headrace::testing

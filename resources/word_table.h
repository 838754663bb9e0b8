// The table behind a vocabulary.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "resources/resource.h"

namespace headrace {

// TensorFlow's bucket for `text`: FarmHash's Fingerprint64 modulo `buckets`, which is positive.
int64_t BucketOf(std::string_view text, int64_t buckets);

// Numbers distinct words by their position. It never changes.
//
// The hash is perfect, after PTHash (Pibiri and Trani, 2021): a word's hash picks a group of a few
// words, and the group's pilot sends each of them to a slot of its own. A slot holds a short word
// inline, so most lookups touch one slot and take no branch that depends on the word.
class WordTable : public Resource {
 public:
  static constexpr std::string_view kType = "vocabulary";
  static constexpr int64_t kMaxWords = (1 << 28) - 1;

  // What an unknown word gets: size() + its bucket if there are buckets, and otherwise `id`.
  struct Unknown {
    bool operator==(const Unknown&) const = default;

    int64_t id = -1;
    int64_t buckets = 0;
  };
  // The positions of two equal words.
  struct Repeat {
    int64_t first = 0;
    int64_t again = 0;
  };

  // `words` is a str vector that nobody writes to afterwards. If a word is repeated this fails, and
  // sets `repeat` to the earliest repetition.
  static StatusOr<std::shared_ptr<WordTable>> Make(Tensor words, Unknown unknown,
                                                   std::optional<Repeat>* repeat = nullptr);

  const Tensor& words() const { return words_; }
  int64_t size() const { return words_.size(); }
  const Unknown& unknown() const { return unknown_; }

  // Writes an id for each of `words`, whose characters are padded as a Tensor's are.
  void Lookup(std::span<const std::string_view> words, int64_t* ids) const;
  // The word's position, if it has one. It needs no padding.
  std::optional<int64_t> Find(std::string_view word) const;
  int64_t UnknownId(std::string_view word) const;

  std::string_view type() const override { return kType; }
  StatusOr<State> Save() const override;

 private:
  WordTable(Tensor words, Unknown unknown) : words_(std::move(words)), unknown_(unknown) {}

  // False if two words cannot be told apart under this seed.
  StatusOr<bool> Build(uint64_t seed, std::optional<Repeat>& repeat);
  // For up to kBatch padded words: each one's position, or `missing`.
  void FindBatch(std::span<const std::string_view> words, int64_t missing, int64_t* ids) const;

  Tensor words_;
  Unknown unknown_;
  uint64_t seed_ = 0;
  std::vector<uint16_t> pilots_;  // one for each group
  Buffer slots_;
};

}  // namespace headrace

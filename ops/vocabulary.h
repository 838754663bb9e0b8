// Words to ids and back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/runtime.h"
#include "runtime/value.h"

namespace headrace {

class WordTable;

struct VocabularyOptions {
  // An unknown word gets the id of `default_word`, which must be in the vocabulary, or else
  // `default_id`.
  std::optional<std::string> default_word;
  int64_t default_id = -1;
  // If positive, an unknown word instead gets size() + Fingerprint64(word) % oov_buckets.
  int64_t oov_buckets = 0;
  // Under a name that is taken, this attaches to that vocabulary if its words and options are
  // equal, and is a ResourceError if not.
  SharedName shared;
};

// A table with tf.lookup's ids: a word's id is its position. It is ready when made and never
// changes. Copies share the table. A failed Vocabulary carries its error, and a default-made or
// moved-from one counts as failed. Thread-safe.
class Vocabulary {
 public:
  Vocabulary() = default;
  // The words are UTF-8, and none is repeated.
  explicit Vocabulary(const std::vector<std::string>& words, const VocabularyOptions& options = {},
                      Location location = Location::Here());
  // One word on each line. A blank line, a repeated word or bad UTF-8 is a DataError naming the
  // line. The file is read now, and not needed again.
  static Vocabulary FromFile(const std::string& path, const VocabularyOptions& options = {},
                             Location location = Location::Here());
  static Vocabulary Attach(const SharedName& shared, Location location = Location::Here());
  // Around a table that was restored from what held().resource->Save() gave.
  Vocabulary(StatusOr<Held> held, Location location);

  Status status() const;
  const Held& held() const { return held_; }

  // The int64 id of each str or bytes item, in the same shape. A constant gives a constant.
  Value Lookup(const Operand& words) const;
  // The str of each integer id. A bucket's id gives the default word. Any other id that no word has
  // is a DataError.
  Value Reverse(const Operand& ids) const;

  // What Lookup gives, as tf.lookup's table[word] does: for a missing word, its bucket or the
  // default. Ask Contains to tell. Fails only if the vocabulary has.
  StatusOr<int64_t> Id(std::string_view word) const;
  // False and 0 for a failed vocabulary. The size does not count buckets.
  bool Contains(std::string_view word) const;
  int64_t size() const;

 private:
  const WordTable* table() const;  // null if failed

  Status status_;
  Held held_;
};

}  // namespace headrace

// Turns lines of text into shuffled, padded batches of word ids.
//
//   text_batches TEXT VOCABULARY [STORE]
//
// The vocabulary has one word on each line, "<unk>" and "</s>" among them. With STORE the ids are
// kept in that file, and the next run reuses it.
#include <iostream>
#include <string>

#include "headrace.h"

namespace hr = headrace;

hr::Status Run(const std::string& text, const std::string& words, const std::string& store) {
  const hr::Vocabulary vocab = hr::Vocabulary::FromFile(words, {.default_word = "<unk>"});
  const hr::Dataset ids =
      hr::ReadText(text)
          .Map([&](const hr::Value& line) { return vocab.Lookup(hr::ops::Split(line)); })
          .Materialize({.path = store});

  // An error in any step above comes out here, with that step's file and line.
  HR_ASSIGN_OR_RETURN(const hr::Element last, ids.Get(-1));
  std::cout << "last line: [" << hr::JoinText(last->values<int64_t>()) << "]\n";

  HR_ASSIGN_OR_RETURN(const int64_t padding, vocab.Id("</s>"));
  HR_ASSIGN_OR_RETURN(const hr::Iterator epoch,
                      ids.Shuffle().PaddedBatch(256, padding).MakeIterator());
  return epoch.ForEach([](const hr::Element& batch) {
    std::cout << "batch of shape " << hr::ToString(batch->shape()) << '\n';
  });
}

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: text_batches TEXT VOCABULARY [STORE]\n";
    return 2;
  }
  const hr::Status status = Run(argv[1], argv[2], argc == 4 ? argv[3] : "");
  if (!status.ok()) std::cerr << hr::Message(status) << '\n';
  return status.ok() ? 0 : 1;
}

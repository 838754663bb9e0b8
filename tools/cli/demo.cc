// headrace demo: the main job, on text that it makes itself.
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <random>
#include <sstream>

#include "absl/cleanup/cleanup.h"
#include "data/sources/text.h"
#include "ops/strings.h"
#include "ops/vocabulary.h"
#include "resources/interrupt.h"
#include "tools/cli/commands.h"
#include "tools/cli/json.h"
#include "tools/cli/terminal.h"

namespace headrace::cli {
namespace {

constexpr int64_t kKnownWords = 20'000;
constexpr int64_t kAllWords = 25'000;
constexpr int64_t kBatch = 256;

// Each number gives a different word.
std::string MakeWord(int64_t number) {
  constexpr std::string_view kConsonants = "tnmlrskdbpvg";
  constexpr std::string_view kVowels = "aeiou";
  std::string word;
  for (; number > 0; number /= 60) word += {kConsonants[number % 12], kVowels[number % 60 / 12]};
  return word;
}

Status Close(std::ofstream& file, const std::string& path) {
  file.close();
  return file ? OkStatus() : FileError(errno, "write", path);
}

Status WriteVocabulary(const std::string& path) {
  std::ofstream file(path);
  file << "<pad>\n<unk>\n";
  for (int64_t number = 1; number <= kKnownWords; ++number) file << MakeWord(number) << '\n';
  return Close(file, path);
}

// Lines of 3 to 30 words, whose frequencies follow Zipf's law as real ones do.
Status WriteText(const std::string& path, int64_t lines) {
  std::mt19937_64 random(1);
  std::ofstream file(path);
  for (int64_t line = 0; line < lines && file; ++line) {
    HR_RETURN_IF_ERROR(CheckInterrupt());
    std::string text;
    for (uint64_t words = 3 + random() % 28; words > 0; --words) {
      const double rank = std::pow(kAllWords, std::ldexp(random() >> 11, -53));
      text += MakeWord(static_cast<int64_t>(rank)) + (words > 1 ? ' ' : '\n');
    }
    file << text;
  }
  return Close(file, path);
}

void Say(std::string_view step, const std::string& what) {
  std::cout << step << std::string(13 - step.size(), ' ') << what << std::endl;
}

Status Show(std::string_view name, const Dataset& rows, int64_t index) {
  HR_ASSIGN_OR_RETURN(const Element element, rows.Get(index));
  std::ostringstream json;
  HR_RETURN_IF_ERROR(WriteJson(element, json));
  Say("", Cat(name, '[', index, "] = ", json.str()));
  return OkStatus();
}

Dataset Tokenize(const Dataset& lines, const Vocabulary& vocabulary, const std::string& store) {
  ProgressLine progress("materializing");
  return lines.Map([&](const Value& line) { return vocabulary.Lookup(ops::Split(line)); })
      .Materialize({.path = store, .progress = std::ref(progress)});
}

Status FetchAtRandom(const Dataset& ids, int64_t lines) {
  std::mt19937_64 random(2);
  std::vector<int64_t> indices(100'000);
  for (int64_t& index : indices) index = static_cast<int64_t>(random() % lines);
  const Stopwatch watch;
  for (const int64_t index : indices) {
    HR_RETURN_IF_ERROR(CheckInterrupt());
    HR_RETURN_IF_ERROR(ids.Get(index).status());
  }
  Say("fetch", Cat(Counted(std::ssize(indices), "random row"), ", one at a time, in ",
                   watch.Rate(std::ssize(indices))));
  return OkStatus();
}

Status Iterate(const Dataset& ids, int64_t padding) {
  const Dataset batches = ids.Shuffle().PaddedBatch(kBatch, padding);
  for (int epoch = 0; epoch < 3; ++epoch) {
    const Stopwatch watch;
    int64_t rows = 0;
    HR_ASSIGN_OR_RETURN(const Iterator pass, batches.MakeIterator());
    HR_RETURN_IF_ERROR(pass.ForEach([&](const Element& batch) { rows += batch->shape()[0]; }));
    Say(Cat("epoch ", epoch), Cat(Counted(rows, "row"), " in shuffled, padded batches of ", kBatch,
                                  ", in ", watch.Rate(rows)));
  }
  return OkStatus();
}

Status RunIn(const std::string& folder, int64_t lines) {
  const std::string text_path = folder + "/train.txt";
  const std::string vocabulary_path = folder + "/vocab.txt";
  HR_RETURN_IF_ERROR(WriteVocabulary(vocabulary_path));
  HR_RETURN_IF_ERROR(WriteText(text_path, lines));
  const Vocabulary vocabulary = Vocabulary::FromFile(vocabulary_path, {.default_word = "<unk>"});
  HR_ASSIGN_OR_RETURN(const int64_t padding, vocabulary.Id("<pad>"));
  Say("write", Cat(Counted(lines, "line"), " of made-up text and a vocabulary of ",
                   Counted(vocabulary.size(), "word")));

  const Stopwatch watch;
  const Dataset text = ReadText(text_path);
  const Dataset ids = Tokenize(text, vocabulary, folder + "/train.hr");
  HR_RETURN_IF_ERROR(ids.status());
  Say("materialize", Cat("read, split, looked up and stored in ", watch.Rate(lines)));
  HR_RETURN_IF_ERROR(Show("text", text, 0));
  HR_RETURN_IF_ERROR(Show("ids", ids, 0));

  HR_RETURN_IF_ERROR(FetchAtRandom(ids, lines));
  return Iterate(ids, padding);
}

}  // namespace

Status RunDemo(int64_t lines) {
  CatchSignals();
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "headrace-demo-XXXXXX";
  if (error) return FileError(error.value(), "use", "the temporary folder ($TMPDIR)");
  if (mkdtemp(folder.data()) == nullptr) return FileError(errno, "make", folder);
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder, error); };
  return RunIn(folder, lines);
}

}  // namespace headrace::cli

// Opening the files named on the command line, in whichever format they are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "resources/mapped_file.h"
#include "resources/status.h"

namespace headrace {
class Dataset;
}

namespace headrace::cli {

enum class Format { kText, kNpy, kRaw, kStore };

std::string ToString(Format format);

struct InputArguments {
  std::vector<std::string> paths;    // files or globs
  std::optional<std::string> dtype;  // given for raw files only
};

// Files of one format.
class Input {
 public:
  // A file is a store or an array if its contents or its name say so, which keeps a damaged one
  // from passing as text. Any other is raw if a type is given, and must otherwise look like text.
  static StatusOr<Input> Find(const InputArguments& arguments);

  Format format() const { return format_; }
  const std::vector<FileStamp>& files() const { return files_; }

  // The rows of all the files, end to end.
  Dataset Read() const;

 private:
  Format format_ = Format::kText;
  std::vector<FileStamp> files_;
  std::string dtype_;
};

}  // namespace headrace::cli

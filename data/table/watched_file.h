// Noticing that a mapped file has changed, cheaply enough to do after reading a single row.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "resources/mapped_file.h"

namespace headrace {

// Thread-safe.
class WatchedFile {
 public:
  explicit WatchedFile(std::shared_ptr<const MappedFile> file);

  const MappedFile& file() const { return *file_; }

  // MappedFile::Check, for after a copy. In a tight loop of reads it makes the system call only
  // every 0.5 ms, if the file's end is as it was, which shows a cut or a replacement at once.
  Status Check() const;

 private:
  std::shared_ptr<const MappedFile> file_;
  std::string_view end_;
  std::string first_end_;
};

}  // namespace headrace

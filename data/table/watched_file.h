// Noticing that a mapped file has changed, cheaply enough to do after reading a single row.
#pragma once

#include <atomic>
#include <cstdint>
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

  // MappedFile::Check, for after a copy. It leaves out the system call if one was made in the last
  // few microseconds and the file's end is as it was, which shows a cut or a replacement at once.
  Status Check() const;

 private:
  std::shared_ptr<const MappedFile> file_;
  std::string_view end_;
  std::string first_end_;
  // In a cache line of its own, since it alone is written.
  alignas(64) mutable std::atomic<int64_t> trusted_until_ns_ = 0;
};

}  // namespace headrace

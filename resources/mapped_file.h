// Reading users' files, which can change or shrink at any time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "resources/status.h"

namespace headrace {

// What tells one state of a file from another.
struct FileStamp {
  // Fails unless `path` is a regular file.
  static StatusOr<FileStamp> Of(const std::string& path);

  // A DataError naming the file if it is no longer as stamped.
  Status Check() const;

  std::string path;  // absolute
  int64_t size = 0;
  int64_t modified_ns = 0;
};

// Stamps each of `patterns`: a file of that very name, or else a glob, whose matches are sorted.
// A pattern that matches nothing is a FileNotFoundError.
StatusOr<std::vector<FileStamp>> FindFiles(const std::vector<std::string>& patterns);

// A read-only mapping that never raises SIGBUS: pages that were cut off read as zeros. So copy what
// is needed, then call Check, and trust the copy only if that passes. Thread-safe.
class MappedFile {
 public:
  // Holds no descriptor. Fails if the file is no longer as stamped.
  static StatusOr<std::shared_ptr<const MappedFile>> Open(const FileStamp& stamp);
  // Maps an open file and takes its descriptor. It stays valid when another file takes its name.
  static StatusOr<std::shared_ptr<const MappedFile>> Adopt(int descriptor, const std::string& path);

  virtual ~MappedFile() = default;

  virtual const FileStamp& stamp() const = 0;
  virtual std::string_view bytes() const = 0;
  // Whether a page was ever found missing. Makes no system call.
  virtual bool faulted() const = 0;
  // A DataError naming the file if it has faulted or changed. Makes one system call.
  virtual Status Check() const = 0;
};

}  // namespace headrace

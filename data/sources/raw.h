// Binary files that hold nothing but numbers.
#pragma once

#include <string>
#include <vector>

#include "data/dataset.h"

namespace headrace {

// The little-endian scalars of the files, end to end, read where they lie. Each of `paths` is a
// file or a glob. A file whose size is no multiple of the item's is a DataError.
Dataset ReadRaw(const std::vector<std::string>& paths, DType dtype,
                Location location = Location::Here());
inline Dataset ReadRaw(std::initializer_list<std::string> paths, DType dtype,
                       Location location = Location::Here()) {
  return ReadRaw(std::vector(paths), dtype, location);
}
inline Dataset ReadRaw(const std::string& path, DType dtype, Location location = Location::Here()) {
  return ReadRaw(std::vector{path}, dtype, location);
}

}  // namespace headrace

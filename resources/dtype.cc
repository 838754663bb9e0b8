#include "resources/dtype.h"

#include <algorithm>
#include <array>

namespace headrace {
namespace {

constexpr std::array<std::string_view, kDTypeCount> kNames = {
    "bool",   "int8",    "int16",    "int32",   "int64",   "uint8", "uint16", "uint32",
    "uint64", "float16", "bfloat16", "float32", "float64", "str",   "bytes"};

}  // namespace

std::string ToString(DType dtype) { return std::string(kNames[static_cast<int>(dtype)]); }

StatusOr<DType> ParseDType(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) {
    return SpecError("unsupported type ", Quote(name), ": the types are ", JoinText(kNames));
  }
  return static_cast<DType>(found - kNames.begin());
}

}  // namespace headrace

// The types of items.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "resources/status.h"

namespace headrace {

// Stores and plans hold these numbers: never change one.
enum class DType : uint8_t {
  kBool = 0,
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kUInt8 = 5,
  kUInt16 = 6,
  kUInt32 = 7,
  kUInt64 = 8,
  kFloat16 = 9,
  kBFloat16 = 10,
  kFloat32 = 11,
  kFloat64 = 12,
  kStr = 13,  // always valid UTF-8
  kBytes = 14,
};
inline constexpr int kDTypeCount = 15;

constexpr bool IsSigned(DType t) { return t >= DType::kInt8 && t <= DType::kInt64; }
constexpr bool IsUnsigned(DType t) { return t >= DType::kUInt8 && t <= DType::kUInt64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsFloat(DType t) { return t >= DType::kFloat16 && t <= DType::kFloat64; }
constexpr bool IsString(DType t) { return t >= DType::kStr; }

// An item of str or bytes is a std::string_view.
inline constexpr int64_t kItemSizes[kDTypeCount] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 16, 16};
static_assert(sizeof(std::string_view) == 16);
constexpr int64_t ItemSize(DType t) { return kItemSizes[static_cast<int>(t)]; }

// The type that holds a C++ number, or kStr for std::string_view.
template <typename T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr DType kFirst = std::is_signed_v<T> ? DType::kInt8 : DType::kUInt8;
    return static_cast<DType>(static_cast<int>(kFirst) + __builtin_ctz(sizeof(T)));
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::kFloat64;
  } else {
    static_assert(std::is_same_v<T, std::string_view>, "no DType holds this C++ type");
    return DType::kStr;
  }
}

// NumPy's names, with "str" and "bytes".
std::string ToString(DType dtype);
StatusOr<DType> ParseDType(std::string_view name);

}  // namespace headrace

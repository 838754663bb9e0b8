// Asking for memory ahead of its use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace headrace {

inline void PrefetchLine(const char* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or GCC drops every call to a function that does nothing but prefetch
}

// Asks for the cache lines at the start of `bytes`. The hardware follows a longer range by itself.
inline void Prefetch(std::string_view bytes) {
  constexpr uintptr_t kLine = 64;
  constexpr size_t kLongest = 1024;
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  const uintptr_t end = start + std::min(bytes.size(), kLongest);
  for (uintptr_t line = start & -kLine; line < end; line += kLine) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the line may begin before the range
    PrefetchLine(reinterpret_cast<const char*>(line));
  }
}

}  // namespace headrace

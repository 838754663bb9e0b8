// Compiles a plain loop for several vector widths, and runs the widest that the CPU has.
//
// The arithmetic is that of the scalar source, which is never reordered or fused, so every width
// gives the same numbers.
#pragma once

namespace headrace {

enum class VectorWidth { kBaseline, kAvx2, kAvx512 };

// Highway's choice for this CPU.
VectorWidth BestVectorWidth();

template <auto kBody, typename... Args>
[[gnu::flatten, gnu::noinline]] void RunBaseline(Args... args) {
  kBody(args...);
}

#if defined(__x86_64__)
template <auto kBody, typename... Args>
[[gnu::flatten, gnu::target("avx2")]] void RunAvx2(Args... args) {
  kBody(args...);
}
template <auto kBody, typename... Args>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw")]] void RunAvx512(Args... args) {
  kBody(args...);
}
#endif

// Calls the function `kBody`. Everything that it calls is inlined, once for each width.
template <auto kBody, typename... Args>
void Vectorized(Args... args) {
#if defined(__x86_64__)
  const VectorWidth width = BestVectorWidth();
  if (width == VectorWidth::kAvx512) return RunAvx512<kBody>(args...);
  if (width == VectorWidth::kAvx2) return RunAvx2<kBody>(args...);
#endif
  RunBaseline<kBody>(args...);
}

}  // namespace headrace

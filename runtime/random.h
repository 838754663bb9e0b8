// Counter-based random numbers. Every value here is part of the reproducibility promise: the same
// on every machine and device, and in every release.
#pragma once

#include <cstdint>

#if defined(__CUDACC__)
#define HR_HOST_DEVICE __host__ __device__
#else
#define HR_HOST_DEVICE
#endif

namespace headrace {

inline constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

// SplitMix64's finalizer: a bijection in which every input bit affects every output bit.
HR_HOST_DEVICE constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// Hashes `value` into `key`. Order matters, and for one key it is a bijection of the value.
HR_HOST_DEVICE constexpr uint64_t Fold(uint64_t key, uint64_t value) {
  return Mix(Mix(key + kGoldenRatio) + (value + 1) * kGoldenRatio);
}

// The draws of one key.
class Random {
 public:
  HR_HOST_DEVICE constexpr explicit Random(uint64_t key) : counter_(key) {}

  HR_HOST_DEVICE constexpr uint64_t Bits() { return Mix(counter_ += kGoldenRatio); }
  // In [0, 1).
  HR_HOST_DEVICE constexpr double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  // In [0, bound), without bias. `bound` is positive.
  HR_HOST_DEVICE constexpr uint64_t Below(uint64_t bound) {
    __uint128_t product = static_cast<__uint128_t>(Bits()) * bound;
    while (static_cast<uint64_t>(product) < bound &&
           static_cast<uint64_t>(product) < -bound % bound) {
      product = static_cast<__uint128_t>(Bits()) * bound;
    }
    return static_cast<uint64_t>(product >> 64);
  }

 private:
  uint64_t counter_;
};

}  // namespace headrace

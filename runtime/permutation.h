// A shuffle in constant memory.
#pragma once

#include <bit>
#include <cstdint>

#include "runtime/random.h"

namespace headrace {

// A keyed bijection of 0 .. size - 1.
//
// It is a Feistel network on an index's low bits and its remaining high part. The high part is
// added modulo its true range, not a power of two, so the network covers under `size + 2
// sqrt(size)` values and rarely has to walk on from one that is out of range. Additions also reach
// odd permutations, which XOR cannot.
class Permutation {
 public:
  // `size` is positive.
  explicit Permutation(uint64_t size)
      : size_(size),
        low_bits_(static_cast<int>(std::bit_width(size - 1)) / 2),
        high_range_(((size - 1) >> low_bits_) + 1),
        // Narrow halves mix slowly.
        rounds_(size <= 256     ? 16
                : size <= 65536 ? 5
                                : 3) {}

  HR_HOST_DEVICE uint64_t operator()(uint64_t key, uint64_t index) const {
    do {
      index = Encipher(key, index);
    } while (index >= size_);
    return index;
  }

  // Replaces each of `count` indices with its image. Several at a time hide each other's latency.
  void Apply(uint64_t key, int64_t* indices, int64_t count) const;

 private:
  // 32 well-mixed bits of a 32-bit half.
  HR_HOST_DEVICE static uint32_t Scramble(uint32_t half, uint64_t round_key) {
    uint32_t x = (half ^ static_cast<uint32_t>(round_key)) * 0x7FEB352DU;
    x = ((x ^ (x >> 15)) + static_cast<uint32_t>(round_key >> 32)) * 0x846CA68BU;
    return x;
  }
  // Scales `bits` to [0, range).
  HR_HOST_DEVICE static uint32_t Scale(uint32_t bits, uint64_t range) {
    return static_cast<uint32_t>((bits * range) >> 32);
  }

  HR_HOST_DEVICE void Round(uint64_t low_key, uint64_t high_key, uint64_t& low,
                            uint64_t& high) const {
    const uint64_t low_range = uint64_t{1} << low_bits_;
    low = (low + Scale(Scramble(high, low_key), low_range)) & (low_range - 1);
    high += Scale(Scramble(low, high_key), high_range_);
    high -= high >= high_range_ ? high_range_ : 0;
  }

  HR_HOST_DEVICE uint64_t Encipher(uint64_t key, uint64_t index) const {
    uint64_t low = index & ((uint64_t{1} << low_bits_) - 1);
    uint64_t high = index >> low_bits_;
    Random keys(key);
    for (int round = 0; round < rounds_; ++round) {
      const uint64_t low_key = keys.Bits();
      Round(low_key, keys.Bits(), low, high);
    }
    return high << low_bits_ | low;
  }

  uint64_t size_;
  int low_bits_;
  uint64_t high_range_;
  int rounds_;
};

}  // namespace headrace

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
  // `size` is from 1 to 2^63 - 1.
  explicit Permutation(uint64_t size)
      : size_(size),
        low_bits_(static_cast<int>(std::bit_width(size - 1)) / 2),
        highest_(static_cast<uint32_t>((size - 1) >> low_bits_)),
        // Narrow halves mix slowly.
        rounds_(size <= 256     ? 16
                : size <= 65536 ? 5
                                : 3) {}

  HR_HOST_DEVICE uint64_t operator()(uint64_t key, uint64_t index) const {
    do {
      Encipher<1>(key, &index);
    } while (index >= size_);
    return index;
  }

  // Replaces each of `count` indices with its image, a vector at a time.
  void Apply(uint64_t key, int64_t* indices, int64_t count) const;

 private:
  // 32 bits of which the top ones are well mixed.
  HR_HOST_DEVICE static uint32_t Scramble(uint32_t half, uint64_t round_key) {
    const uint32_t x = (half ^ static_cast<uint32_t>(round_key)) * 0x7FEB352DU;
    return ((x ^ (x >> 15)) + static_cast<uint32_t>(round_key >> 32)) * 0x846CA68BU;
  }

  template <int kLanes>
  HR_HOST_DEVICE void Encipher(uint64_t key, uint64_t* indices) const {
    const int low_bits = low_bits_;
    const uint32_t mask = (uint32_t{1} << low_bits) - 1;
    const uint32_t highest = highest_;
    uint32_t low[kLanes];
    uint32_t high[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      low[i] = static_cast<uint32_t>(indices[i]) & mask;
      high[i] = static_cast<uint32_t>(indices[i] >> low_bits);
    }
    Random keys(key);
    for (int round = 0; round < rounds_; ++round) {
      const uint64_t low_key = keys.Bits();
      const uint64_t high_key = keys.Bits();
      for (int i = 0; i < kLanes; ++i) {
        low[i] = (low[i] + (Scramble(high[i], low_key) >> 1 >> (31 - low_bits))) & mask;
        const uint32_t bits = Scramble(low[i], high_key);
        const auto step = static_cast<uint32_t>((uint64_t{bits} * highest + bits) >> 32);
        high[i] += high[i] > highest - step ? step - highest - 1 : step;
      }
    }
    for (int i = 0; i < kLanes; ++i) indices[i] = uint64_t{high[i]} << low_bits | low[i];
  }

  uint64_t size_;
  int low_bits_;
  uint32_t highest_;  // of the high parts
  int rounds_;
};

}  // namespace headrace

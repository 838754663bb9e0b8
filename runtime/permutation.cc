#include "runtime/permutation.h"

#include <algorithm>
#include <array>

namespace headrace {

void Permutation::Apply(uint64_t key, int64_t* indices, int64_t count) const {
  constexpr int64_t kLanes = 64;
  std::array<uint64_t, kLanes> low;
  std::array<uint64_t, kLanes> high;
  for (; count > 0; count -= kLanes, indices += kLanes) {
    const int64_t lanes = std::min(count, kLanes);
    for (int64_t i = 0; i < lanes; ++i) {
      high[i] = indices[i] >> low_bits_;
      low[i] = indices[i] - (high[i] << low_bits_);
    }
    Random keys(key);
    for (int round = 0; round < rounds_; ++round) {
      const uint64_t low_key = keys.Bits();
      const uint64_t high_key = keys.Bits();
      for (int64_t i = 0; i < lanes; ++i) Round(low_key, high_key, low[i], high[i]);
    }
    for (int64_t i = 0; i < lanes; ++i) {
      const uint64_t image = high[i] << low_bits_ | low[i];
      indices[i] = static_cast<int64_t>(image < size_ ? image : (*this)(key, image));
    }
  }
}

}  // namespace headrace

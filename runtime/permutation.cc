#include "runtime/permutation.h"

#include "runtime/vectorized.h"

namespace headrace {

void Permutation::Apply(uint64_t key, int64_t* indices, int64_t count) const {
  constexpr int kLanes = 64;
  constexpr auto kEncipher = [](Permutation permutation, uint64_t key, uint64_t* lanes) {
    permutation.Encipher<kLanes>(key, lanes);
  };
  auto* next = reinterpret_cast<uint64_t*>(indices);
  for (; count >= kLanes; count -= kLanes, next += kLanes) {
    Vectorized<kEncipher>(*this, key, next);
    for (int i = 0; i < kLanes; ++i) {
      if (next[i] >= size_) next[i] = (*this)(key, next[i]);
    }
  }
  for (int64_t i = 0; i < count; ++i) next[i] = (*this)(key, next[i]);
}

}  // namespace headrace

#include "data/store/format.h"

#include <xxhash.h>
#ifdef HEADRACE_XXH_DISPATCH
#include <xxh_x86dispatch.h>  // renames the functions below to ones that pick the widest vectors
#endif

namespace headrace::store {

uint64_t Hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Digest Digest::Of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace headrace::store

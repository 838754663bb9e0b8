// What the writer and the reader of a store agree on: see docs/store-format.md.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace headrace::store {

static_assert(std::endian::native == std::endian::little, "stores are read where they lie");

// The bytes 89 "HRS" CR LF 1A LF. Like PNG's, they do not survive being handled as text.
inline constexpr uint64_t kMagic = 0x0A1A0A0D53524889;
inline constexpr uint64_t kVersion = 1;
inline constexpr int64_t kAlignment = 64;
inline constexpr int64_t kChecksumBytes = sizeof(uint64_t);

struct Header {
  bool operator==(const Header&) const = default;

  uint64_t magic = kMagic;
  uint64_t version = kVersion;
  uint64_t zeros[6] = {};
};

struct Trailer {
  uint64_t footer_size = 0;
  uint64_t footer_checksum = 0;
  uint64_t version = kVersion;
  uint64_t magic = kMagic;
};

static_assert(sizeof(Header) == kAlignment && sizeof(Trailer) == 32);

// XXH3-64.
uint64_t Hash(std::string_view bytes, uint64_t seed);

// XXH3-128.
struct Digest {
  static Digest Of(std::string_view bytes);
  bool operator==(const Digest&) const = default;

  uint64_t low;
  uint64_t high;
};

template <typename T>
std::string_view AsBytes(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

inline bool StartsWithMagic(std::string_view bytes) {
  return bytes.starts_with(AsBytes(std::span(&kMagic, 1)));
}

}  // namespace headrace::store

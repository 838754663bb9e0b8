#include "ops/byte_scan.h"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set.
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/byte_scan.cc"
#include <hwy/foreach_target.h>  // must come first
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kBlock = 64;
static_assert(kBlock <= Buffer::kPadding);
using Bytes = hn::CappedTag<uint8_t, kBlock>;

struct IsByte {
  HWY_INLINE hn::Mask<Bytes> operator()(hn::Vec<Bytes> v) const {
    return hn::Eq(v, hn::Set(Bytes(), static_cast<uint8_t>(byte)));
  }
  char byte;
};

// A space, or one of \t \n \v \f \r.
struct IsSpace {
  HWY_INLINE hn::Mask<Bytes> operator()(hn::Vec<Bytes> v) const {
    const auto past_tab = hn::Sub(v, hn::Set(Bytes(), '\t'));
    const auto is_control = hn::Eq(hn::Min(past_tab, hn::Set(Bytes(), '\r' - '\t')), past_tab);
    return hn::Or(is_control, IsByte{' '}(v));
  }
};

// One bit for each byte of the block at `text`.
template <typename Test>
HWY_INLINE uint64_t Match(const char* text, Test test) {
  uint64_t bits = 0;
  for (size_t i = 0; i < kBlock; i += hn::Lanes(Bytes())) {
    const auto v = hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(text) + i);
    uint64_t part = 0;
    hn::StoreMaskBits(Bytes(), test(v), reinterpret_cast<uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

// The bits of a block that lie within the `left` bytes that remain.
HWY_INLINE uint64_t Within(int64_t left) {
  return ~(uint64_t{left < kBlock} * ~uint64_t{0} << (left % kBlock));
}

HWY_INLINE int PopLowest(uint64_t& bits) {
  const int position = std::countr_zero(bits);
  bits &= bits - 1;
  return position;
}

// A growing list of views. The loops below write a fixed number of views for each block and then
// count only the real ones, since a loop over the bits would end in a mispredicted branch.
class Parts {
 public:
  explicit Parts(int64_t capacity) : views_(Buffer::Of<std::string_view>(capacity + kBlock)) {}

  // Where the next views go. There is room for kBlock.
  HWY_INLINE std::string_view* Room() {
    if (HWY_UNLIKELY((count_ + kBlock) * kViewBytes > views_.size())) views_ = Doubled(views_);
    return views_.data<std::string_view>() + count_;
  }
  void Keep(int64_t count) { count_ += count; }
  void Add(std::string_view part) {
    *Room() = part;
    Keep(1);
  }

  int64_t count() const { return count_; }
  Buffer Finish() const { return views_.Slice(0, count_ * kViewBytes); }

 private:
  static constexpr int64_t kViewBytes = sizeof(std::string_view);

  static HWY_NOINLINE Buffer Doubled(const Buffer& views) {
    Buffer larger = Buffer::AllocateItems(2, views.size());
    std::copy_n(views.data(), views.size(), larger.data());
    return larger;
  }

  Buffer views_;
  int64_t count_ = 0;
};

// StoreWords writes a view from each bit of `starts` to its bit of `stops`, kUsualWords at a time.
constexpr int kUsualWords = 16;  // a block can hold twice as many

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3_DL && defined(__GLIBCXX__)
// Highway has no byte shuffle across a whole vector. In libstdc++ a view is a size, then a pointer.
HWY_INLINE void StoreWords(const char* block, uint64_t starts, uint64_t stops,
                           std::string_view* out) {
  constexpr uint64_t kLowBytes = 0x0101010101010101;
  const __m512i places = hn::Iota(Bytes(), 0).raw;
  const __m512i begins = _mm512_maskz_compress_epi8(starts, places);
  const __m512i sizes = _mm512_sub_epi8(_mm512_maskz_compress_epi8(stops, places), begins);
  const __m512i base = _mm512_maskz_set1_epi64(0b10101010, reinterpret_cast<intptr_t>(block));
  __m512i picks = _mm512_setr_epi64(0, 64, 1, 65, 2, 66, 3, 67);  // from `sizes`, from `begins`
  for (int words = std::popcount(stops);; words -= kUsualWords) {
#pragma GCC unroll 4
    for (int i = 0; i < kUsualWords; i += 4, out += 4) {
      const __m512i four = _mm512_maskz_permutex2var_epi8(kLowBytes, sizes, picks, begins);
      _mm512_storeu_si512(out, _mm512_add_epi64(four, base));
      picks = _mm512_add_epi64(picks, _mm512_set1_epi64(4));
    }
    if (HWY_LIKELY(words <= kUsualWords)) return;
  }
}
#else
HWY_INLINE void StoreWords(const char* block, uint64_t starts, uint64_t stops,
                           std::string_view* out) {
  do {
#pragma GCC unroll 16
    for (int i = 0; i < kUsualWords; ++i) {
      const size_t start = PopLowest(starts);
      *out++ = {block + start, PopLowest(stops) - start};
    }
  } while (HWY_UNLIKELY(stops != 0));
}
#endif

// One loop runs over the blocks of all texts, because a loop for each text would end in a
// mispredicted branch. A word belongs to the block in which it stops.
void SplitAtSpace(std::span<const std::string_view> texts, Parts& parts, int64_t* ends) {
  int64_t at = 0;
  size_t carried = 0;  // bytes of a word that began before this block
  for (size_t text = 0; text < texts.size();) {
    const char* block = texts[text].data() + at;
    const int64_t left = std::ssize(texts[text]) - at;
    const uint64_t inside = ~Match(block, IsSpace()) & Within(left);
    const uint64_t continues = carried > 0;
    const uint64_t starts = (inside & ~(inside << 1)) | continues;
    const uint64_t stops = ~inside & (inside << 1 | continues);
    std::string_view* out = parts.Room();
    parts.Keep(std::popcount(stops));
    ends[text] = parts.count();
    const int64_t goes_on = left >= kBlock;
    at = (at + kBlock) * goes_on;
    text += 1 - goes_on;
    StoreWords(block, starts, stops, out);
    out[0] = {out[0].data() - carried, out[0].size() + carried};
    carried = inside == ~uint64_t{0} ? carried + kBlock : std::countl_one(inside);
  }
}

HWY_INLINE void SplitAtByte(std::string_view text, char separator, Parts& parts) {
  const auto size = static_cast<int64_t>(text.size());
  const char* part = text.data();
  for (int64_t at = 0; at < size; at += kBlock) {
    uint64_t found = Match(text.data() + at, IsByte{separator}) & Within(size - at);
    std::string_view* out = parts.Room();
    parts.Keep(std::popcount(found));
    while (found != 0) {
      const char* stop = text.data() + at + PopLowest(found);
      *out++ = {part, stop};
      part = stop + 1;
    }
  }
  parts.Add({part, text.data() + size});
}

void SplitAtText(std::string_view text, std::string_view separator, Parts& parts) {
  for (size_t stop = 0; (stop = text.find(separator)) != std::string_view::npos;) {
    parts.Add(text.substr(0, stop));
    text.remove_prefix(stop + separator.size());
  }
  parts.Add(text);
}

Buffer SplitAll(std::span<const std::string_view> texts, std::string_view separator,
                int64_t* ends) {
  // Enough for ordinary prose, without reserving gigabytes for a huge text of few words.
  int64_t bytes = 0;
  for (const std::string_view text : texts) bytes += static_cast<int64_t>(text.size()) + 1;
  Parts parts(std::min<int64_t>(bytes / 4, 1 << 20));
  if (separator.empty()) {
    SplitAtSpace(texts, parts, ends);
    return parts.Finish();
  }
  for (const std::string_view text : texts) {
    if (separator.size() == 1) {
      SplitAtByte(text, separator.front(), parts);
    } else {
      SplitAtText(text, separator, parts);
    }
    *ends++ = parts.count();
  }
  return parts.Finish();
}

int64_t FindAll(std::string_view text, char byte, uint16_t* positions) {
  constexpr int kUsual = 3;  // written for each block, found or not
  const auto size = static_cast<int64_t>(text.size());
  int64_t count = 0;
  for (int64_t at = 0; at < size; at += kBlock) {
    uint64_t found = Match(text.data() + at, IsByte{byte}) & Within(size - at);
    uint16_t* out = positions + count;
    count += std::popcount(found);
    do {
#pragma GCC unroll 3
      for (int i = 0; i < kUsual; ++i) *out++ = at + PopLowest(found);
    } while (found != 0);
  }
  return count;
}

}  // namespace
}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {

HWY_EXPORT(FindAll);
HWY_EXPORT(SplitAll);

int64_t FindByte(std::string_view text, char byte, uint16_t* positions) {
  return HWY_DYNAMIC_DISPATCH(FindAll)(text, byte, positions);
}

Buffer SplitTexts(std::span<const std::string_view> texts, std::string_view separator,
                  int64_t* ends) {
  return HWY_DYNAMIC_DISPATCH(SplitAll)(texts, separator, ends);
}

}  // namespace headrace
#endif

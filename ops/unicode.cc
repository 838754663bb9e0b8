#include "ops/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstdint>
#include <cstring>

#include "ops/utf8.h"

namespace headrace {
namespace {

// Decodes with no branch and no check. It reads four bytes, so the character must be padded.
inline int32_t CodeOf(std::string_view character) {
  const auto low_bits = [bytes = character.data()](int i) { return bytes[i] & 0x3F; };
  const int32_t lead =
      character.front() & (character.size() == 1 ? 0x7F : 0x7F >> character.size());
  return (lead << 18 | low_bits(1) << 12 | low_bits(2) << 6 | low_bits(3)) >>
         (24 - 6 * character.size());
}

// One bit for each of the first 64 bytes that begins a character of several.
uint64_t LeadBits(std::string_view padded) {
  constexpr uint64_t kGatherTopBits = 0x0002040810204081;
  uint64_t leads = 0;
#pragma GCC unroll 8
  for (int at = 0; at < 64; at += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, padded.data() + at, sizeof(bytes));
    leads |= (bytes & bytes << 1 & 0x8080808080808080) * kGatherTopBits >> 56 << at;
  }
  return padded.size() < 64 ? leads & ~(~uint64_t{0} << padded.size()) : leads;
}

void AppendCode(int32_t code, std::string& out) {
  std::array<char, 4> bytes;
  out.append(bytes.data(), utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(bytes.data())));
}

// Unicode's Case_Ignorable: marks, modifiers, and the punctuation that occurs inside words.
bool IsCaseIgnorable(int32_t code) {
  constexpr std::u32string_view kInsideWords =
      U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A";
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK || kInsideWords.find(code) != std::u32string_view::npos;
}

// Whether the first, or last, character of `text` that matters for case is a cased one.
bool MeetsCased(std::string_view text, bool from_end) {
  while (!text.empty()) {
    const std::string_view character = from_end ? LastCharacter(text) : FirstCharacter(text);
    from_end ? text.remove_suffix(character.size()) : text.remove_prefix(character.size());
    const int32_t code = CodeOf(character);
    if (IsCaseIgnorable(code)) continue;
    const utf8proc_category_t category = utf8proc_category(code);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT) ||
           utf8proc_islower(code) || utf8proc_isupper(code);
  }
  return false;
}

// utf8proc maps one character to one. These two add Unicode's special casing.
void AppendLower(int32_t code, std::string_view before, std::string_view after, std::string& out) {
  if (code == U'İ') {
    out += "i\u0307";
  } else if (code == U'Σ' && MeetsCased(before, true) && !MeetsCased(after, false)) {
    out += "ς";
  } else {
    AppendCode(utf8proc_tolower(code), out);
  }
}

void AppendUpper(int32_t code, std::string& out) {
  // A letter with a capital of several letters, such as ß, also folds to several.
  std::array<int32_t, 4> folded;
  auto count =
      utf8proc_decompose_char(code, folded.data(), folded.size(), UTF8PROC_CASEFOLD, nullptr);
  if (count <= 1 || count > folded.size() || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
    folded[0] = code;
    count = 1;
  }
  for (int i = 0; i < count; ++i) AppendCode(utf8proc_toupper(folded[i]), out);
}

// Whether a character is known to stay as it is. Most do, and then cost no call to utf8proc.
inline bool Stays(int32_t code, Case to) {
  constexpr int32_t kKnown = 1 << 16;
  static const auto kStays = [] {
    std::array<std::bitset<kKnown>, 2> stays;
    for (int32_t known = 0; known < kKnown; ++known) {
      std::string same;
      std::string upper;
      AppendCode(known, same);
      AppendUpper(known, upper);
      stays[static_cast<int>(Case::kLower)][known] = utf8proc_tolower(known) == known;
      stays[static_cast<int>(Case::kUpper)][known] = upper == same;
    }
    return stays;
  }();
  return code < kKnown && kStays[static_cast<int>(to)][code];
}

}  // namespace

std::string_view FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  return text.substr(0, 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0));
}

std::string_view LastCharacter(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && IsContinuationByte(text[start])) --start;
  return text.substr(start);
}

bool IsWhiteSpace(std::string_view character) {
  const utf8proc_property_t& property = *utf8proc_get_property(CodeOf(character));
  return property.category == UTF8PROC_CATEGORY_ZS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

void AppendInCase(std::string_view text, Case to, std::string& out) {
  size_t done = 0;
  for (size_t block = 0; block < text.size(); block += 64) {
    for (uint64_t leads = LeadBits(text.substr(block)); leads != 0; leads &= leads - 1) {
      const std::string_view before = text.substr(0, block + std::countr_zero(leads));
      const std::string_view character = FirstCharacter(text.substr(before.size()));
      const int32_t code = CodeOf(character);
      if (Stays(code, to)) continue;
      AppendAsciiInCase(before.substr(done), to, out);
      done = before.size() + character.size();
      to == Case::kLower ? AppendLower(code, before, text.substr(done), out)
                         : AppendUpper(code, out);
    }
  }
  AppendAsciiInCase(text.substr(done), to, out);
}

void AppendAsciiInCase(std::string_view bytes, Case to, std::string& out) {
  using Vector = uint8_t __attribute__((vector_size(16)));
  const uint8_t first = to == Case::kLower ? 'A' : 'a';
  const size_t start = out.size();
  out.resize(start + bytes.size() + sizeof(Vector));
  char* const added = out.data() + start;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Vector)) {
    Vector part;
    std::memcpy(&part, bytes.data() + at, sizeof(part));
    part ^= std::bit_cast<Vector>(part - first < 26) & ('a' - 'A');
    std::memcpy(added + at, &part, sizeof(part));
  }
  out.erase(start + bytes.size());
}

}  // namespace headrace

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

// utf8proc_iterate would check the character again, at several times the cost.
int32_t CodeOf(std::string_view character) {
  if (character.size() == 1) return character.front();
  int32_t code = character.front() & (0x7F >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

// The place of the first byte from `at` on that is not ASCII, or one at or past the end.
size_t SkipAscii(std::string_view padded, size_t at) {
  for (; at < padded.size(); at += sizeof(uint64_t)) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, padded.data() + at, sizeof(bytes));
    if (bytes &= 0x8080808080808080; bytes != 0) return at + std::countr_zero(bytes) / 8;
  }
  return at;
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
bool Stays(int32_t code, Case to) {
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
  return text.substr(0, std::max(std::countl_one(static_cast<uint8_t>(text.front())), 1));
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
  for (size_t at = SkipAscii(text, 0); at < text.size(); at = SkipAscii(text, at)) {
    const std::string_view before = text.substr(0, at);
    const std::string_view character = FirstCharacter(text.substr(at));
    at += character.size();
    const int32_t code = CodeOf(character);
    if (Stays(code, to)) continue;
    AppendAsciiInCase(before.substr(done), to, out);
    to == Case::kLower ? AppendLower(code, before, text.substr(at), out) : AppendUpper(code, out);
    done = at;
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

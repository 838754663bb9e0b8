#include "ops/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ops/utf8.h"

namespace headrace {
namespace {

bool IsAscii(char byte) { return (byte & 0x80) == 0; }

int32_t CodeOf(std::string_view character) {
  int32_t code = 0;
  utf8proc_iterate(reinterpret_cast<const uint8_t*>(character.data()), std::ssize(character),
                   &code);
  return code;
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
  for (std::string_view rest = text; !rest.empty();) {
    const size_t ascii = std::find_if_not(rest.begin(), rest.end(), IsAscii) - rest.begin();
    AppendAsciiInCase(rest.substr(0, ascii), to, out);
    rest.remove_prefix(ascii);
    while (!rest.empty() && !IsAscii(rest.front())) {
      const std::string_view before = text.substr(0, text.size() - rest.size());
      const std::string_view character = FirstCharacter(rest);
      rest.remove_prefix(character.size());
      const int32_t code = CodeOf(character);
      to == Case::kLower ? AppendLower(code, before, rest, out) : AppendUpper(code, out);
    }
  }
}

void AppendAsciiInCase(std::string_view bytes, Case to, std::string& out) {
  const char first = to == Case::kLower ? 'A' : 'a';
  out += bytes;
  char* added = out.data() + out.size() - bytes.size();
  for (size_t i = 0; i < bytes.size(); ++i) {
    added[i] ^= static_cast<uint8_t>(added[i] - first) < 26 ? 'a' - 'A' : 0;
  }
}

}  // namespace headrace

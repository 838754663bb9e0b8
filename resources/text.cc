#include "resources/text.h"

#include <array>
#include <charconv>

#include "absl/strings/escaping.h"

namespace headrace {

std::string ToString(double value) {
  std::array<char, 32> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 80;
  std::string_view shown = text.substr(0, kLongest);
  // Never cut inside a UTF-8 sequence.
  while (!shown.empty() && shown.size() < text.size() && (text[shown.size()] & 0xC0) == 0x80) {
    shown.remove_suffix(1);
  }
  return Cat('"', absl::Utf8SafeCEscape({shown.data(), shown.size()}),
             shown.size() < text.size() ? "...\"" : "\"");
}

}  // namespace headrace

// Building messages from mixed parts.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace headrace {

// The shortest text that reads back as `value`.
std::string ToString(double value);

// `text` in double quotes, escaped, and cut short if it is long: for users' text in a message.
std::string Quote(std::string_view text);

template <typename Part>
void AppendText(std::string& out, const Part& part) {
  if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
    out += std::string_view(part);
  } else if constexpr (std::is_same_v<Part, char>) {
    out += part;
  } else if constexpr (std::is_integral_v<Part>) {
    out += std::to_string(part);
  } else {
    out += ToString(part);
  }
}

// Joins strings, numbers and anything that has a ToString overload.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string out;
  (AppendText(out, parts), ...);
  return out;
}

// The items of a range, with `separator` between them.
template <typename Range>
std::string JoinText(const Range& items, std::string_view separator = ", ") {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    if (!first) out += separator;
    AppendText(out, item);
    first = false;
  }
  return out;
}

}  // namespace headrace

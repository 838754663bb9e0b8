// Characters and their case, as Python's str has them. All text given is valid UTF-8, and is padded
// as a Tensor's characters are.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

// Of a text that is not empty.
std::string_view FirstCharacter(std::string_view text);
std::string_view LastCharacter(std::string_view text);

bool IsWhiteSpace(std::string_view character);

enum class Case { kLower, kUpper };

void AppendInCase(std::string_view text, Case to, std::string& out);
// Takes any bytes, and changes only ASCII letters.
void AppendAsciiInCase(std::string_view bytes, Case to, std::string& out);

}  // namespace headrace

// Finding separators 64 bytes at a time, with the widest vectors that the CPU has. Every text
// given is padded, as a Buffer's or a Tensor's characters are.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "resources/buffer.h"

namespace headrace {

// Writes where `byte` occurs in `text`, which holds at most 65,536 bytes, and returns how often.
// `positions` has room for text.size() + 64 numbers.
int64_t FindByte(std::string_view text, char byte, uint16_t* positions);

// Splits each of `texts`, and returns the views of all the parts. `ends[i]` becomes the number of
// parts in texts 0 to i. An empty separator means runs of ASCII white space, and no empty parts.
Buffer SplitTexts(std::span<const std::string_view> texts, std::string_view separator,
                  int64_t* ends);

}  // namespace headrace

// The user's file and line, carried by every step, op and resource.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

struct Location {
  // As a default argument, the place of the call.
  static constexpr Location Here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
  // For names known only at run time. Each distinct name is kept for the life of the process.
  static Location Of(std::string_view file, int line);

  const char* file = "";
  int line = 0;
};

// "file:line"
std::string ToString(Location location);

}  // namespace headrace

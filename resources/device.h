// Where memory lives.
#pragma once

#include <string>
#include <string_view>

#include "resources/status.h"

namespace headrace {

struct Device {
  static constexpr int kHost = -1;

  // "cpu", "cuda:N", or "cuda" for the calling thread's current GPU (the first if there is none).
  // Needs no GPU.
  static StatusOr<Device> Parse(std::string_view name);

  bool is_host() const { return ordinal == kHost; }
  bool operator==(const Device&) const = default;

  int ordinal = kHost;
};

std::string ToString(Device device);

}  // namespace headrace

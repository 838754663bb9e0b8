#include "resources/device.h"

#include "absl/strings/numbers.h"
#include "resources/accelerator.h"

namespace headrace {

StatusOr<Device> Device::Parse(std::string_view name) {
  if (name == "cpu") return Device{};
  if (name == "cuda") return Device{CurrentAcceleratorOrdinal()};
  constexpr std::string_view kPrefix = "cuda:";
  int ordinal = 0;
  if (name.starts_with(kPrefix) &&
      absl::SimpleAtoi(std::string(name.substr(kPrefix.size())), &ordinal) && ordinal >= 0) {
    return Device{ordinal};
  }
  return SpecError("unknown device ", Quote(name), R"(: use "cpu", "cuda" or "cuda:N")");
}

std::string ToString(Device device) {
  return device.is_host() ? "cpu" : Cat("cuda:", device.ordinal);
}

}  // namespace headrace

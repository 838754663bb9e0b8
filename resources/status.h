// Errors. Each kind is one absl::StatusCode, and one exception class in Python.
#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "resources/location.h"
#include "resources/text.h"

namespace headrace {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// Calling one joins its arguments with Cat: `return SpecError("rank ", rank, " is too high");`
template <absl::StatusCode kCode>
struct ErrorKind {
  template <typename... Parts>
  [[gnu::cold]] Status operator()(const Parts&... parts) const {
    return {kCode, Cat(parts...)};
  }
  bool Is(const Status& status) const { return status.code() == kCode; }
};

// Types, shapes, devices or arguments are wrong: found when the plan is built.
inline constexpr ErrorKind<absl::StatusCode::kInvalidArgument> SpecError;
// A file or a row is bad.
inline constexpr ErrorKind<absl::StatusCode::kDataLoss> DataError;
// A resource, runtime or device is missing, closed or in conflict.
inline constexpr ErrorKind<absl::StatusCode::kFailedPrecondition> ResourceError;
// A function cannot be traced as written.
inline constexpr ErrorKind<absl::StatusCode::kAborted> TraceError;
inline constexpr ErrorKind<absl::StatusCode::kOutOfRange> IndexError;
// The dataset cannot do this at all, such as indexing a stream.
inline constexpr ErrorKind<absl::StatusCode::kUnimplemented> TypeError;
inline constexpr ErrorKind<absl::StatusCode::kNotFound> FileNotFoundError;
inline constexpr ErrorKind<absl::StatusCode::kPermissionDenied> PermissionError;
// Any other failure of the operating system, such as a full disk.
inline constexpr ErrorKind<absl::StatusCode::kUnavailable> OsError;
inline constexpr ErrorKind<absl::StatusCode::kResourceExhausted> MemoryError;
inline constexpr ErrorKind<absl::StatusCode::kCancelled> CancelledError;

// "cannot ACTION PATH: reason", of the kind that fits the errno value.
Status FileError(int error_number, std::string_view action, std::string_view path);

std::string Message(const Status& status);

// `status` with `note` as a further line of its message. OK stays OK.
Status Annotate(const Status& status, std::string_view note);

// Adds the line "in WHAT at file:line".
Status At(const Status& status, std::string_view what, Location location);

// Thrown when a buffer cannot be had. No exception leaves the library: see CatchAllocation.
class AllocationError : public std::bad_alloc {
 public:
  explicit AllocationError(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing
};

// Calls `work`, which returns a Status or StatusOr, and turns a failed allocation into MemoryError.
template <typename Work>
auto CatchAllocation(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc& error) {
    return MemoryError("out of memory: ", error.what());
  } catch (const std::length_error& error) {
    return MemoryError("out of memory: ", error.what());
  }
}

}  // namespace headrace

#define HR_RETURN_IF_ERROR(...)                                                   \
  do {                                                                            \
    if (::absl::Status hr_status = (__VA_ARGS__); !hr_status.ok()) [[unlikely]] { \
      return hr_status;                                                           \
    }                                                                             \
  } while (false)

#define HR_PASTE_INNER(a, b) a##b
#define HR_PASTE(a, b) HR_PASTE_INNER(a, b)
#define HR_ASSIGN_OR_RETURN_INNER(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) [[unlikely]]                       \
    return std::move(result).status();                 \
  target = *std::move(result)
#define HR_ASSIGN_OR_RETURN(target, ...) \
  HR_ASSIGN_OR_RETURN_INNER(HR_PASTE(hr_result_, __COUNTER__), target, __VA_ARGS__)

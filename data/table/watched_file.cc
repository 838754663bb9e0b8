#include "data/table/watched_file.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace headrace {
namespace {

constexpr size_t kEndBytes = 32;
// Tens of single-row reads, and about what it takes to open a file, write to it and close it.
constexpr int64_t kTrustedNs = 10'000;

}  // namespace

WatchedFile::WatchedFile(std::shared_ptr<const MappedFile> file)
    : file_(std::move(file)),
      end_(file_->bytes().substr(std::max(file_->bytes().size(), kEndBytes) - kEndBytes)),
      first_end_(end_) {}

Status WatchedFile::Check() const {
  const bool same = end_ == first_end_ && !file_->faulted();
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  if (same && now < trusted_until_ns_.load(std::memory_order_relaxed)) return OkStatus();
  HR_RETURN_IF_ERROR(file_->Check());
  if (!same) return DataError(file_->stamp().path, " changed while in use: it was overwritten");
  trusted_until_ns_.store(now + kTrustedNs, std::memory_order_relaxed);
  return OkStatus();
}

}  // namespace headrace

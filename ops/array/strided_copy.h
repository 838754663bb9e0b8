// The one routine that moves items for every array op.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace headrace::ops {

// A nest of loops that copies items, built from the innermost loop outwards. Loops that continue
// one another are merged as they are added, so a contiguous run is one memcpy. Steps are in bytes
// and may be zero or negative. It touches no byte outside the range that its items span.
class StridedCopy {
 public:
  struct Loop {
    int64_t count;
    int64_t from_step;
    int64_t to_step;
  };

  explicit StridedCopy(int64_t item_bytes) : width_(item_bytes), bytes_(item_bytes) {}

  // Reads an array of shape `from` as one of shape `to`, by NumPy's broadcasting.
  static StridedCopy Broadcasting(std::span<const int64_t> from, std::span<const int64_t> to,
                                  int64_t item_bytes);

  // Adds a loop around those so far.
  StridedCopy& Repeat(int64_t count, int64_t from_step, int64_t to_step) {
    bytes_ *= count;
    if (count == 1 || bytes_ == 0) return *this;
    Loop* inner = depth_ > 0 ? &loops_[depth_ - 1] : nullptr;
    if (inner == nullptr && from_step == width_ && to_step == width_) {
      width_ *= count;
    } else if (inner != nullptr && from_step == inner->count * inner->from_step &&
               to_step == inner->count * inner->to_step) {
      inner->count *= count;
    } else {
      loops_[depth_++] = {count, from_step, to_step};
    }
    return *this;
  }
  // The same for a contiguous destination.
  StridedCopy& Repeat(int64_t count, int64_t from_step) { return Repeat(count, from_step, bytes_); }

  // No byte may be both read and written.
  void Run(const char* from, char* to) const {
    if (bytes_ == 0) return;
    if (depth_ > 0) return RunLoops(from, to);
    std::memcpy(to, from, width_);
  }
  // Runs once for each byte offset from `from`, moving `to` on by `to_step` each time.
  void Gather(const char* from, std::span<const int64_t> offsets, char* to, int64_t to_step) const;

 private:
  void RunLoops(const char* from, char* to) const;

  int64_t width_;  // of the contiguous run that the loops move
  int64_t bytes_;  // in all
  int depth_ = 0;
  Loop loops_[64];  // each at least doubles bytes_, so these cannot run out
};

}  // namespace headrace::ops

#include "ops/array/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "ops/array/byte_shuffle.h"

namespace headrace::ops {
namespace {

using Loop = StridedCopy::Loop;

// Calls `body` with `width`, as a compile-time constant if it is that of an item or a pixel.
template <typename Body>
void WithWidth(int64_t width, const Body& body) {
  const auto among = [&]<int64_t... kWidths>(std::integer_sequence<int64_t, kWidths...>) {
    return ((width == kWidths && (body(std::integral_constant<int64_t, kWidths>()), true)) || ...);
  };
  if (!among(std::integer_sequence<int64_t, 8, 4, 1, 16, 2, 3, 6, 12>())) body(width);
}

template <typename Width>
void CopyLine(const char* from, char* to, Loop line, Width width) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < line.count; ++i) {
    std::memcpy(to + i * line.to_step, from + i * line.from_step, width);
  }
}

// Repeats one item over `bytes` bytes, doubling what is there until it is a few pages long.
template <typename Width>
void FillLine(const char* item, char* to, int64_t bytes, Width width) {
  constexpr int64_t kFirst = 16;
  constexpr int64_t kLongest = 8192;
  CopyLine(item, to, {kFirst, 0, width}, width);
  int64_t run = kFirst * width;
  for (int64_t done = run; done < bytes;) {
    const int64_t part = std::min(run, bytes - done);
    std::memcpy(to + done, to, part);
    done += part;
    if (run < kLongest) run = done;
  }
}

// The two innermost loops.
template <typename Width>
void CopyPlane(const char* from, char* to, Loop line, Loop lines, Width width) {
  // A short inner loop, such as one over channels, costs more to start than to run.
  if (line.count <= 4 && lines.count > line.count) std::swap(line, lines);
  if (line.from_step == 0 && line.to_step == width && line.count >= 32) {
    for (int64_t i = 0; i < lines.count; ++i) {
      FillLine(from + i * lines.from_step, to + i * lines.to_step, line.count * width, width);
    }
    return;
  }
  // A transposition goes in bands, so that the cache lines that one line touches serve the next.
  constexpr int64_t kBand = 256;
  const bool crosses =
      std::abs(lines.from_step) < std::abs(line.from_step) || lines.to_step < line.to_step;
  const int64_t band = crosses ? kBand : line.count;
  for (int64_t first = 0; first < line.count; first += band) {
    const Loop part = {std::min(band, line.count - first), line.from_step, line.to_step};
    for (int64_t i = 0; i < lines.count; ++i) {
      CopyLine(from + first * line.from_step + i * lines.from_step,
               to + first * line.to_step + i * lines.to_step, part, width);
    }
  }
}

// Calls `plane(from, to)` for each turn of the outer `loops`.
template <typename Plane>
void Walk(std::span<const Loop> loops, const char* from, char* to, const Plane& plane) {
  if (loops.empty()) return plane(from, to);
  const Loop loop = loops.back();
  for (int64_t i = 0; i < loop.count; ++i) {
    Walk(loops.first(loops.size() - 1), from + i * loop.from_step, to + i * loop.to_step, plane);
  }
}

}  // namespace

StridedCopy StridedCopy::Broadcasting(std::span<const int64_t> from, std::span<const int64_t> to,
                                      int64_t item_bytes) {
  StridedCopy copy(item_bytes);
  int64_t step = item_bytes;
  for (size_t back = 1; back <= to.size(); ++back) {
    const int64_t dim = back <= from.size() ? from[from.size() - back] : 1;
    copy.Repeat(to[to.size() - back], dim == 1 ? 0 : step);
    step *= dim;
  }
  return copy;
}

void StridedCopy::RunLoops(const char* from, char* to) const {
  Loop line = loops_[0];
  Loop lines = depth_ > 1 ? loops_[1] : Loop{1, line.from_step, line.to_step};
  const std::span<const Loop> outer(loops_ + 2, std::max(depth_ - 2, 0));
  constexpr int64_t kWorthPlanning = 256;
  const std::optional<ByteShuffle> shuffle =
      bytes_ >= kWorthPlanning ? ByteShuffle::Plan(line, width_) : std::nullopt;
  WithWidth(width_, [&](auto width) {
    Walk(outer, from, to, [&](const char* source, char* target) {
      const int64_t done = shuffle ? shuffle->Run(source, target, lines) : 0;
      if (done == line.count) return;
      CopyPlane(source + done * line.from_step, target + done * line.to_step,
                {line.count - done, line.from_step, line.to_step}, lines, width);
    });
  });
}

void StridedCopy::Gather(const char* from, std::span<const int64_t> offsets, char* to,
                         int64_t to_step) const {
  if (bytes_ == 0) return;
  const int64_t count = std::ssize(offsets);
  if (depth_ > 0) {
    for (int64_t i = 0; i < count; ++i) RunLoops(from + offsets[i], to + i * to_step);
    return;
  }
  WithWidth(width_, [=](auto width) {
    constexpr int64_t kAhead = 16;
    for (int64_t i = 0; i < count; ++i) {
      if (i + kAhead < count) __builtin_prefetch(from + offsets[i + kAhead]);
      std::memcpy(to + i * to_step, from + offsets[i], width);
    }
  });
}

}  // namespace headrace::ops

#include "gpu/packed_moves.h"

#include <algorithm>
#include <span>

namespace headrace::gpu {

PackedMoves::PackedMoves(const Moves& moves)
    : count_(std::ssize(moves.copies) + std::ssize(moves.fills) + std::ssize(moves.gathers)) {
  const auto indices = moves.gathers.empty() ? std::span<const int64_t>() : moves.indices;
  buffer_ = Buffer::Allocate(indices_offset() + std::ssize(indices) * 8);

  auto* next = buffer_.data<Move>();
  auto* start = reinterpret_cast<int64_t*>(buffer_.data() + starts_offset());
  const auto add = [&](const Move& move) {
    *next++ = move;
    *start++ = words_;
    words_ += WordsOf(move);
  };
  for (const auto& [to, from, bytes] : moves.copies) add({.to = to, .from = from, .bytes = bytes});
  for (const auto& [to, bytes, pattern] : moves.fills) {
    add({.to = to, .bytes = bytes, .pattern = pattern});
  }
  for (const auto& [to, from, row_bytes] : moves.gathers) {
    add({.to = to, .from = from, .bytes = std::ssize(indices) * row_bytes, .row_bytes = row_bytes});
  }
  *start++ = words_;
  std::copy(indices.begin(), indices.end(), start);
}

MoveTable PackedMoves::TableAt(const char* copy) const {
  return {.moves = reinterpret_cast<const Move*>(copy),
          .starts = reinterpret_cast<const int64_t*>(copy + starts_offset()),
          .indices = reinterpret_cast<const int64_t*>(copy + indices_offset()),
          .count = count_,
          .words = words_};
}

int PackedMoves::Blocks(int limit) const {
  return static_cast<int>(std::min<int64_t>((words_ + kBlockThreads - 1) / kBlockThreads, limit));
}

}  // namespace headrace::gpu

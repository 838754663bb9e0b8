// What one GPU thread does to carry out a Moves. It compiles for the CPU too, where tests run it.
//
// The unit of work is a word: 16 aligned bytes of one move's destination. The words of all moves
// are numbered end to end and dealt out evenly, so a huge move and thousands of tiny ones load the
// GPU alike, and neighbouring threads write neighbouring words.
//
// nvcc compiles this as C++17, and it includes nothing that an old toolkit could stumble on.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HR_HOST_DEVICE __host__ __device__ __forceinline__
#define HR_UNROLL _Pragma("unroll")
#else
#define HR_HOST_DEVICE inline
#define HR_UNROLL
#endif

namespace headrace::gpu {

inline constexpr int kWordBytes = 16;
inline constexpr int kBlockThreads = 256;

struct alignas(kWordBytes) Word {
  uint64_t low;
  uint64_t high;
};

// A copy, a fill or a gather.
struct Move {
  char* to;
  const char* from;   // null for a fill
  int64_t bytes;      // of the destination
  int64_t row_bytes;  // 0 unless it is a gather
  uint64_t pattern;   // of a fill
};

// The kernel's argument. Its pointers are the device's.
struct MoveTable {
  const Move* moves;
  const int64_t* starts;  // count + 1: each move's first word, then the total
  const int64_t* indices;
  int64_t count;
  int64_t words;
};

// How far `address` is past the start of its word.
HR_HOST_DEVICE int Skew(const char* address) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) % kWordBytes);
}

HR_HOST_DEVICE int64_t WordsOf(const Move& move) {
  return (Skew(move.to) + move.bytes + kWordBytes - 1) / kWordBytes;
}

// The move that holds `word`, which is `first` or a later one.
HR_HOST_DEVICE int64_t FindMove(const MoveTable& table, int64_t word, int64_t first) {
  if (word < table.starts[first + 1]) return first;
  int64_t last = table.count - 1;
  while (first < last) {
    const int64_t middle = (first + last + 1) / 2;
    if (table.starts[middle] <= word) {
      first = middle;
    } else {
      last = middle - 1;
    }
  }
  return first;
}

// Walks the source of a copy or a gather, in the order of the destination's bytes.
class SourceCursor {
 public:
  HR_HOST_DEVICE SourceCursor(const Move& move, const int64_t* indices, int64_t offset)
      : from_(move.from), row_bytes_(move.row_bytes) {
    if (row_bytes_ == 0) {
      at_ = from_ + offset;
      left_ = move.bytes - offset;
    } else {
      const int64_t row = offset / row_bytes_;
      const int64_t within = offset - row * row_bytes_;
      index_ = indices + row;
      at_ = from_ + *index_ * row_bytes_ + within;
      left_ = row_bytes_ - within;
    }
  }

  HR_HOST_DEVICE bool AtWord() const { return left_ >= kWordBytes && Skew(at_) == 0; }

  // A Piece is aligned, and lies within one row.
  template <typename Piece>
  HR_HOST_DEVICE Piece Read() {
    if (left_ == 0 && index_ != nullptr) {
      at_ = from_ + *++index_ * row_bytes_;
      left_ = row_bytes_;
    }
    const Piece piece = *reinterpret_cast<const Piece*>(at_);
    at_ += sizeof(Piece);
    left_ -= static_cast<int64_t>(sizeof(Piece));
    return piece;
  }

 private:
  const char* from_;
  int64_t row_bytes_;
  const int64_t* index_ = nullptr;
  const char* at_;
  int64_t left_;  // in this row
};

// Moves up to a word whose source is misaligned or spans rows. A whole word is one store.
template <typename Piece>
HR_HOST_DEVICE void MovePieces(char* to, SourceCursor source, int bytes) {
  constexpr int kSize = sizeof(Piece);
  if (bytes < kWordBytes) {
    for (int at = 0; at < bytes; at += kSize) {
      *reinterpret_cast<Piece*>(to + at) = source.Read<Piece>();
    }
    return;
  }
  Word word = {0, 0};
  HR_UNROLL
  for (int at = 0; at < kWordBytes; at += kSize) {
    (at < 8 ? word.low : word.high) |= uint64_t{source.Read<Piece>()} << (at % 8 * 8);
  }
  *reinterpret_cast<Word*>(to) = word;
}

HR_HOST_DEVICE void FillWord(char* to, int bytes, uint64_t pattern) {
  if (bytes == kWordBytes) {
    *reinterpret_cast<Word*>(to) = {pattern, pattern};
    return;
  }
  for (int at = 0; at < bytes; ++at) to[at] = static_cast<char>(pattern >> (Skew(to + at) % 8 * 8));
}

// Writes word number `word` of `move`. The first and the last may be partly its neighbours'.
HR_HOST_DEVICE void MoveWord(const Move& move, const int64_t* indices, int64_t word) {
  const int64_t start = word * kWordBytes - Skew(move.to);
  const int64_t begin = start > 0 ? start : 0;
  const int64_t end = start + kWordBytes < move.bytes ? start + kWordBytes : move.bytes;
  const int bytes = static_cast<int>(end - begin);
  char* to = move.to + begin;
  if (move.from == nullptr) return FillWord(to, bytes, move.pattern);

  SourceCursor source(move, indices, begin);
  if (bytes == kWordBytes && source.AtWord()) {
    *reinterpret_cast<Word*>(to) = source.Read<Word>();
    return;
  }
  // The widest piece that divides every address and size involved.
  const int64_t bits = Skew(move.to) | Skew(move.from) | move.row_bytes | bytes;
  if (bits % 8 == 0) return MovePieces<uint64_t>(to, source, bytes);
  if (bits % 4 == 0) return MovePieces<uint32_t>(to, source, bytes);
  if (bits % 2 == 0) return MovePieces<uint16_t>(to, source, bytes);
  MovePieces<uint8_t>(to, source, bytes);
}

// The whole work of thread number `thread` of `threads`.
HR_HOST_DEVICE void RunMoveThread(const MoveTable& table, int64_t thread, int64_t threads) {
  int64_t current = 0;
  for (int64_t word = thread; word < table.words; word += threads) {
    current = FindMove(table, word, current);
    const Move move = table.moves[current];
    MoveWord(move, table.indices, word - table.starts[current]);
  }
}

}  // namespace headrace::gpu

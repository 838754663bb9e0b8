// A Moves laid out for the kernel.
#pragma once

#include <cstdint>

#include "gpu/move_thread.h"
#include "resources/accelerator.h"

namespace headrace::gpu {

// The descriptors and indices of a Moves in one host buffer, so that one upload carries them all.
class PackedMoves {
 public:
  // Throws AllocationError.
  explicit PackedMoves(const Moves& moves);

  const Buffer& buffer() const { return buffer_; }
  // The kernel's argument, given the address of a copy of the buffer.
  MoveTable TableAt(const char* copy) const;
  // Blocks of kBlockThreads to launch: a thread per word, up to `limit`. None if there is no work.
  int Blocks(int limit) const;

 private:
  int64_t starts_offset() const { return count_ * int64_t{sizeof(Move)}; }
  int64_t indices_offset() const { return starts_offset() + (count_ + 1) * 8; }

  int64_t count_;
  int64_t words_ = 0;
  Buffer buffer_;
};

}  // namespace headrace::gpu

// Shuffling a stream.
#pragma once

#include <cstdint>
#include <vector>

#include "data/plan/streams.h"

namespace headrace {

// Holds up to `capacity` rows. Each further row replaces a random one, which is emitted, and at the
// end the rest leave in random order. The order depends only on the key and the number of rows.
class ShuffleBuffer {
 public:
  ShuffleBuffer(int64_t capacity, uint64_t key) : capacity_(capacity), random_(key) {}

  // A Puller.
  Claim operator()(Window& input, int64_t rows);

 private:
  struct Slot {
    int64_t block;
    int64_t row;
  };

  int64_t held() const { return static_cast<int64_t>(slots_.size()); }
  std::vector<Slot> Admit(Block block);
  std::vector<Slot> Drain(int64_t rows);
  Task Collect(const std::vector<Slot>& slots) const;
  Status Compact();

  int64_t capacity_;
  Random random_;
  // Rows stay in the blocks that they came in, until most of those have left.
  std::vector<std::shared_ptr<const Block>> blocks_;
  int64_t block_rows_ = 0;
  std::vector<Slot> slots_;
  std::optional<Status> end_;  // how the input ended
};

}  // namespace headrace

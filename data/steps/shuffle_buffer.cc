#include "data/steps/shuffle_buffer.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "runtime/rearrange.h"

namespace headrace {

Claim ShuffleBuffer::operator()(Window& input, int64_t rows) {
  if (!end_) {
    if (block_rows_ / 2 > capacity_) HR_RETURN_IF_ERROR(Compact());
    StatusOr<std::optional<Block>> block =
        input.Next(held() < capacity_ ? capacity_ - held() : rows);
    if (block.ok() && block->has_value()) {
      return (*block)->rows == 0 ? NothingYet() : Collect(Admit(**std::move(block)));
    }
    if (CancelledError.Is(block.status())) return block.status();
    end_ = block.status();
  }
  // The good rows come before the input's error.
  if (held() > 0) return Collect(Drain(rows));
  HR_RETURN_IF_ERROR(*end_);
  return std::nullopt;
}

std::vector<ShuffleBuffer::Slot> ShuffleBuffer::Admit(Block block) {
  std::vector<Slot> leaving;
  for (int64_t row = 0; row < block.rows; ++row) {
    const Slot slot = {static_cast<int64_t>(blocks_.size()), row};
    if (held() < capacity_) {
      slots_.push_back(slot);
    } else {
      leaving.push_back(std::exchange(slots_[random_.Below(capacity_)], slot));
    }
  }
  block_rows_ += block.rows;
  blocks_.push_back(std::make_shared<Block>(std::move(block)));
  return leaving;
}

std::vector<ShuffleBuffer::Slot> ShuffleBuffer::Drain(int64_t rows) {
  std::vector<Slot> leaving(std::min(rows, held()));
  for (Slot& slot : leaving) {
    slot = std::exchange(slots_[random_.Below(held())], slots_.back());
    slots_.pop_back();
  }
  return leaving;
}

Task ShuffleBuffer::Collect(const std::vector<Slot>& slots) const {
  if (slots.empty()) return {};
  std::vector<std::shared_ptr<const Block>> used;
  absl::flat_hash_map<int64_t, int64_t> parts;
  std::vector<Run> runs;
  runs.reserve(slots.size());
  for (const Slot& slot : slots) {
    const auto [part, fresh] = parts.try_emplace(slot.block, used.size());
    if (fresh) used.push_back(blocks_[slot.block]);
    runs.push_back({part->second, slot.row, 1});
  }
  return [used = std::move(used), runs = std::move(runs)] {
    std::vector<Block> blocks;
    blocks.reserve(used.size());
    for (const auto& block : used) blocks.push_back(*block);
    StatusOr<Block> picked = Pick(blocks, runs);
    return picked.ok() ? Outcome{*std::move(picked)} : Outcome{{}, picked.status()};
  };
}

Status ShuffleBuffer::Compact() {
  Outcome all = Collect(slots_)();
  HR_RETURN_IF_ERROR(all.status);
  blocks_ = {std::make_shared<Block>(std::move(all.block))};
  block_rows_ = held();
  for (int64_t row = 0; row < held(); ++row) slots_[row] = {0, row};
  return OkStatus();
}

}  // namespace headrace

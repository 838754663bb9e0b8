// Copying bytes on whichever device holds them.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "resources/accelerator.h"

namespace headrace {

// Host moves happen at once. GPU moves are collected, and Finish sends them as one launch. Code
// that rearranges columns is therefore written once for both. One Mover serves one GPU at most.
class Mover {
 public:
  void Copy(Device device, char* to, const char* from, int64_t bytes) {
    if (bytes == 0) return;
    if (device.is_host()) {
      std::memcpy(to, from, bytes);
    } else {
      On(device).copies.push_back({to, from, bytes});
    }
  }

  // Writes `count` copies of the host item at `item`.
  void Fill(Device device, char* to, int64_t count, const char* item, int64_t item_bytes);

  // Row `i` of `to` becomes row `indices[i]` of `from`. The indices are in range, live until
  // Finish, and are the same in every call on one Mover.
  void Gather(Device device, char* to, const char* from, int64_t row_bytes,
              std::span<const int64_t> indices);

  // Launches nothing if there is nothing to move.
  Status Finish();

 private:
  Moves& On(Device device) {
    device_ = device;
    return moves_;
  }

  Device device_;
  Moves moves_;
};

}  // namespace headrace

// Uploading through pinned memory, which is what lets a copy run without the host waiting.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <deque>
#include <mutex>

#include "resources/status.h"

namespace headrace::gpu {

// Pinned slots, each reused once the event behind its last copy has passed. They are made as needed
// and never freed. Thread-safe. Call it inside Context::Run, always with the same stream.
class Staging {
 public:
  // Queues the copy, after which `from` may be reused. Waits only when every slot is in flight.
  Status Upload(char* to, const char* from, int64_t bytes, cudaStream_t stream);

 private:
  static constexpr int64_t kSlotBytes = 1 << 20;
  static constexpr int kMaxSlots = 128;

  struct Slot {
    void* memory = nullptr;
    cudaEvent_t copied = nullptr;
  };

  StatusOr<Slot> Take();
  static Status Send(Slot& slot, char* to, const char* from, int64_t bytes, cudaStream_t stream);

  std::mutex mutex_;
  std::deque<Slot> slots_;  // the longest unused first
};

}  // namespace headrace::gpu

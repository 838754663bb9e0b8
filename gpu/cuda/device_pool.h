// GPU memory, allocated and freed in stream order.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <mutex>
#include <vector>

#include "resources/status.h"

namespace headrace::gpu {

// A CUDA memory pool of our own, so that the settings of other libraries' pools stay theirs.
// Thread-safe, and never destroyed. Call it inside Context::Run.
class DevicePool {
 public:
  struct Allocation {
    void* memory = nullptr;
    int64_t bytes = 0;
    std::vector<intptr_t> consumers;  // DLPack streams that may be using it
  };

  // `stream` does all of our own work on the memory.
  Status Open(int ordinal, cudaStream_t stream);

  // Sets `allocation.memory`. Free it even after a failure.
  Status Allocate(Allocation& allocation);
  // Makes the DLPack stream `consumer` wait for our work so far, and Free wait for the consumer's.
  Status Share(Allocation& allocation, intptr_t consumer);
  Status Free(const Allocation& allocation);

 private:
  // Makes `waiter` wait for what `source` has queued.
  Status Order(cudaStream_t source, cudaStream_t waiter);
  // Counts memory in use, and lets the pool give back what is idle past a fixed margin.
  Status Count(int64_t bytes);

  cudaMemPool_t pool_ = nullptr;
  cudaStream_t stream_ = nullptr;
  // Shared memory is freed here, so that loading never queues up behind a training step.
  cudaStream_t retiring_ = nullptr;

  std::mutex mutex_;  // guards the rest, and every Allocation's consumers
  cudaEvent_t event_ = nullptr;
  int64_t used_ = 0;
  uint64_t threshold_ = 0;
};

}  // namespace headrace::gpu

#include "gpu/cuda/staging.h"

#include <algorithm>
#include <cstring>

#include "gpu/cuda/context.h"

namespace headrace::gpu {

Status Staging::Upload(char* to, const char* from, int64_t bytes, cudaStream_t stream) {
  for (int64_t done = 0; done < bytes; done += kSlotBytes) {
    HR_ASSIGN_OR_RETURN(Slot slot, Take());
    const int64_t part = std::min(kSlotBytes, bytes - done);
    const Status sent = Send(slot, to + done, from + done, part, stream);
    const std::lock_guard lock(mutex_);
    slots_.push_back(slot);
    HR_RETURN_IF_ERROR(sent);
  }
  return OkStatus();
}

// The oldest slot if it is free or there may be no more, else an empty one.
StatusOr<Staging::Slot> Staging::Take() {
  const std::lock_guard lock(mutex_);
  if (slots_.empty()) return Slot{};
  const Slot oldest = slots_.front();
  if (oldest.copied != nullptr && slots_.size() < kMaxSlots) {
    const cudaError_t state = cudaEventQuery(oldest.copied);
    if (state == cudaErrorNotReady) return Slot{};
    HR_RETURN_IF_ERROR(CudaStatus(state, "cudaEventQuery"));
  }
  slots_.pop_front();
  return oldest;
}

Status Staging::Send(Slot& slot, char* to, const char* from, int64_t bytes, cudaStream_t stream) {
  if (slot.memory == nullptr) {
    HR_CUDA(cudaHostAlloc, &slot.memory, kSlotBytes, cudaHostAllocDefault);
  }
  if (slot.copied == nullptr) {
    HR_CUDA(cudaEventCreateWithFlags, &slot.copied, cudaEventDisableTiming | cudaEventBlockingSync);
  }
  HR_CUDA(cudaEventSynchronize, slot.copied);  // returns at once if it is new or has passed
  std::memcpy(slot.memory, from, bytes);
  HR_CUDA(cudaMemcpyAsync, to, slot.memory, bytes, cudaMemcpyHostToDevice, stream);
  HR_CUDA(cudaEventRecord, slot.copied, stream);
  return OkStatus();
}

}  // namespace headrace::gpu

#include "gpu/cuda/device_pool.h"

#include <algorithm>

#include "gpu/cuda/context.h"
#include "gpu/dlpack.h"

namespace headrace::gpu {
namespace {

// DLPack's numbers 1 and 2 are the handles cudaStreamLegacy and cudaStreamPerThread.
cudaStream_t AsStream(intptr_t number) {
  return reinterpret_cast<cudaStream_t>(number);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Status DevicePool::Open(int ordinal, cudaStream_t stream) {
  int supported = 0;
  HR_CUDA(cudaDeviceGetAttribute, &supported, cudaDevAttrMemoryPoolsSupported, ordinal);
  if (supported == 0) {
    return ResourceError("this GPU or its driver has no stream-ordered memory pools. Use \"cpu\"");
  }
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  HR_CUDA(cudaMemPoolCreate, &pool_, &properties);
  HR_CUDA(cudaStreamCreateWithFlags, &retiring_, cudaStreamNonBlocking);
  HR_CUDA(cudaEventCreateWithFlags, &event_, cudaEventDisableTiming);
  stream_ = stream;
  return OkStatus();
}

Status DevicePool::Allocate(Allocation& allocation) {
  void* memory = nullptr;
  HR_CUDA(cudaMallocFromPoolAsync, &memory, allocation.bytes, pool_, stream_);
  allocation.memory = memory;
  return Count(allocation.bytes);
}

Status DevicePool::Share(Allocation& allocation, intptr_t consumer) {
  if (consumer != kUnorderedStream) HR_RETURN_IF_ERROR(Order(stream_, AsStream(consumer)));
  // Another thread may free it, to which 2 means another stream. The legacy one waits for them all.
  if (consumer == kPerThreadStream) consumer = kLegacyStream;
  const std::lock_guard lock(mutex_);
  std::vector<intptr_t>& known = allocation.consumers;
  if (std::find(known.begin(), known.end(), consumer) == known.end()) known.push_back(consumer);
  return OkStatus();
}

Status DevicePool::Free(const Allocation& allocation) {
  if (allocation.memory == nullptr) return OkStatus();
  cudaStream_t last_user = stream_;
  if (!allocation.consumers.empty()) {
    last_user = retiring_;
    HR_RETURN_IF_ERROR(Order(stream_, retiring_));
  }
  for (const intptr_t consumer : allocation.consumers) {
    // A consumer that named no stream may be using any.
    HR_RETURN_IF_ERROR(consumer == kUnorderedStream
                           ? CudaStatus(cudaDeviceSynchronize(), "cudaDeviceSynchronize")
                           : Order(AsStream(consumer), retiring_));
  }
  HR_CUDA(cudaFreeAsync, allocation.memory, last_user);
  return Count(-allocation.bytes);
}

Status DevicePool::Order(cudaStream_t source, cudaStream_t waiter) {
  // A wait keeps what the event held when it was queued, so one event serves every call.
  const std::lock_guard lock(mutex_);
  HR_CUDA(cudaEventRecord, event_, source);
  HR_CUDA(cudaStreamWaitEvent, waiter, event_, 0);
  return OkStatus();
}

Status DevicePool::Count(int64_t bytes) {
  // CUDA's threshold covers memory in use too. A fixed one would either hoard a dropped dataset, or
  // give back the batches' memory at every synchronization.
  constexpr int64_t kStep = int64_t{256} << 20;
  const std::lock_guard lock(mutex_);
  used_ += bytes;
  uint64_t threshold = (used_ / kStep + 2) * kStep;
  if (threshold == threshold_) return OkStatus();
  HR_CUDA(cudaMemPoolSetAttribute, pool_, cudaMemPoolAttrReleaseThreshold, &threshold);
  threshold_ = threshold;
  return OkStatus();
}

}  // namespace headrace::gpu

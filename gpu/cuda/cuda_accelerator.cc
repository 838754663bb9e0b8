// The Accelerator for NVIDIA GPUs, and the driver that this library installs when it loads.
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "gpu/cuda/context.h"
#include "gpu/cuda/device_pool.h"
#include "gpu/cuda/move_kernel.h"
#include "gpu/cuda/staging.h"
#include "gpu/packed_moves.h"
#include "resources/accelerator.h"

namespace headrace::gpu {
namespace {

// Once open it is never destroyed, as buffers may be dropped at any point of the process's exit.
class CudaAccelerator final : public Accelerator {
 public:
  explicit CudaAccelerator(const Context& context) : context_(context) {}

  Status Open() {
    return Run([&] {
      // Several times what a multiprocessor holds, so that all end together. Larger jobs loop.
      constexpr int kBlocksEach = 32;
      int processors = 0;
      HR_CUDA(cudaDeviceGetAttribute, &processors, cudaDevAttrMultiProcessorCount, ordinal());
      max_blocks_ = kBlocksEach * processors;
      HR_CUDA(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
      return pool_.Open(ordinal(), stream_);
    });
  }

  Buffer Allocate(int64_t bytes) override {
    const Device device = {ordinal()};
    if (bytes == 0) return Buffer::Wrap(nullptr, 0, nullptr, device);
    const std::shared_ptr<Allocation> held(new Allocation{.bytes = bytes},
                                           [this](Allocation* dropped) { Free(dropped); });
    if (const Status status = Run([&] { return pool_.Allocate(*held); }); !status.ok()) {
      // Whatever is thrown here is reported as a lack of memory.
      const char* cause = MemoryError.Is(status) ? ": " : ", though the cause is another error: ";
      throw AllocationError(
          Cat("cannot allocate ", bytes, " bytes on ", device, cause, Message(status)));
    }
    return Buffer::Wrap(held->memory, bytes, held, device);
  }

  Status Upload(char* to, const char* from, int64_t bytes) override {
    return Run([&] { return staging_.Upload(to, from, bytes, stream_); });
  }

  Status Download(char* to, const char* from, int64_t bytes) override {
    return Run([&] {
      HR_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, stream_);
      HR_CUDA(cudaStreamSynchronize, stream_);
      return OkStatus();
    });
  }

  Status Launch(const Moves& moves) override {
    return Run([&] {
      const PackedMoves packed(moves);
      const int blocks = packed.Blocks(max_blocks_);
      if (blocks == 0) return OkStatus();
      // Dropped on return, which frees it behind the kernel.
      const Buffer table = Allocate(packed.buffer().size());
      HR_RETURN_IF_ERROR(
          staging_.Upload(table.data(), packed.buffer().data(), table.size(), stream_));
      HR_CUDA(LaunchMoveKernel, packed.TableAt(table.data()), blocks, stream_);
      return OkStatus();
    });
  }

  Status Share(const Buffer& buffer, intptr_t stream) override {
    if (buffer.size() == 0) return CheckNotForked();
    auto* allocation = static_cast<Allocation*>(const_cast<void*>(buffer.owner()));
    return Run([&] { return pool_.Share(*allocation, stream); });
  }

 private:
  using Allocation = DevicePool::Allocation;

  int ordinal() const { return context_.ordinal(); }

  Status Run(const std::function<Status()>& work) {
    return context_.Run([&] {
      HR_RETURN_IF_ERROR(SwapDeferred(OkStatus()));
      return work();
    });
  }

  // A destructor cannot fail, so the next call does. The memory is then leaked, never reused.
  void Free(Allocation* dropped) {
    const std::unique_ptr<Allocation> allocation(dropped);
    if (!CheckNotForked().ok()) return;
    const Status status = context_.Run([&] { return pool_.Free(*allocation); });
    if (!status.ok()) SwapDeferred(Annotate(status, "while freeing GPU memory")).IgnoreError();
  }

  Status SwapDeferred(Status status) {
    const std::lock_guard lock(mutex_);
    return std::exchange(deferred_, std::move(status));
  }

  const Context context_;
  int max_blocks_ = 0;
  cudaStream_t stream_ = nullptr;
  DevicePool pool_;
  Staging staging_;
  std::mutex mutex_;
  Status deferred_;
};

class CudaDriver final : public AcceleratorDriver {
 public:
  StatusOr<Accelerator*> Open(int ordinal) override {
    StatusOr<Accelerator*> gpu = FindOrOpen(ordinal);
    if (gpu.ok()) return gpu;
    return ResourceError("cannot use ", Device{ordinal}, ": ", Message(gpu.status()));
  }

  int CurrentOrdinal() override { return gpu::CurrentOrdinal(); }

 private:
  StatusOr<Accelerator*> FindOrOpen(int ordinal) {
    HR_RETURN_IF_ERROR(CheckNotForked());  // before the lock, which a lost thread may hold
    if (Accelerator* open = Find(ordinal)) return open;
    HR_ASSIGN_OR_RETURN(const Context context, Context::Open(ordinal));
    const std::lock_guard lock(mutex_);
    if (!open_.contains(ordinal)) {
      auto gpu = std::make_unique<CudaAccelerator>(context);
      HR_RETURN_IF_ERROR(gpu->Open());
      open_[ordinal] = std::move(gpu);
      any_open_ = true;
    }
    return open_[ordinal].get();
  }

  Accelerator* Find(int ordinal) {
    if (!any_open_) return nullptr;  // so the lock is never taken before CUDA has started
    const std::lock_guard lock(mutex_);
    const auto found = open_.find(ordinal);
    return found == open_.end() ? nullptr : found->second.get();
  }

  std::atomic<bool> any_open_ = false;
  std::mutex mutex_;
  std::map<int, std::unique_ptr<CudaAccelerator>> open_;
};

// Kept here as well, so that it is no leak while a test has another driver installed.
AcceleratorDriver& Driver() {
  static auto* const driver = new CudaDriver();
  return *driver;
}

[[maybe_unused]] const bool kInstalled = SetAcceleratorDriver(&Driver()) == nullptr;

}  // namespace
}  // namespace headrace::gpu

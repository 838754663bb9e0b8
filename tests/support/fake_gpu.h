// A GPU made of host memory, which runs the real kernel's per-thread code on the CPU.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/packed_moves.h"
#include "resources/accelerator.h"

namespace headrace::testing {

// Its addresses are unreadable pages, so host code that touches one crashes as it would with a real
// GPU. They are never reused, and every range is checked to lie in a live allocation.
class FakeGpu final : public Accelerator {
 public:
  explicit FakeGpu(int ordinal)
      : device_{ordinal},
        addresses_(static_cast<char*>(mmap(nullptr, kAddressSpace, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (addresses_ == MAP_FAILED) throw AllocationError("no addresses for a fake GPU");
  }
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;
  ~FakeGpu() override { munmap(addresses_, kAddressSpace); }

  int64_t launches() const { return launches_; }
  int64_t downloads() const { return downloads_; }
  int64_t live_bytes() const { return memory_->live_bytes; }
  std::vector<intptr_t> shared_streams() const {
    const std::lock_guard lock(memory_->mutex);
    return streams_;
  }

  Buffer Allocate(int64_t bytes) override {
    if (bytes == 0) return Buffer::Wrap(nullptr, 0, nullptr, device_);
    const std::lock_guard lock(memory_->mutex);
    if (bytes > kAddressSpace - next_) {
      throw AllocationError(Cat("cannot allocate ", bytes, " bytes on ", device_));
    }
    const char* address = addresses_ + next_;
    next_ += (bytes / 256 + 2) * 256;
    Allocation& made = memory_->live[address] = {std::unique_ptr<char[]>(new char[bytes]), bytes};
    // Shows up bytes that were never written, but leaves a huge allocation's pages untouched.
    std::memset(made.contents.get(), 0xCD, std::min<int64_t>(bytes, 1 << 20));
    memory_->live_bytes += bytes;
    const auto release = [memory = memory_, bytes](const char* dropped) {
      const std::lock_guard lock(memory->mutex);
      memory->live.erase(dropped);
      memory->live_bytes -= bytes;
    };
    return Buffer::Wrap(address, bytes, std::shared_ptr<const char>(address, release), device_);
  }

  Status Upload(char* to, const char* from, int64_t bytes) override {
    const std::lock_guard lock(memory_->mutex);
    HR_RETURN_IF_ERROR(Translate(to, bytes));
    std::memcpy(to, from, bytes);
    return OkStatus();
  }

  Status Download(char* to, const char* from, int64_t bytes) override {
    const std::lock_guard lock(memory_->mutex);
    ++downloads_;
    HR_RETURN_IF_ERROR(Translate(from, bytes));
    std::memcpy(to, from, bytes);
    return OkStatus();
  }

  Status Launch(const Moves& moves) override {
    const std::lock_guard lock(memory_->mutex);
    ++launches_;
    Moves real = moves;
    HR_RETURN_IF_ERROR(Translate(real));
    const gpu::PackedMoves packed(real);
    const gpu::MoveTable table = packed.TableAt(packed.buffer().data());
    // Few blocks, so that threads loop. Backwards, so that a write past a word's end is not mended.
    const int64_t threads = int64_t{packed.Blocks(3)} * gpu::kBlockThreads;
    for (int64_t thread = threads - 1; thread >= 0; --thread) RunMoveThread(table, thread, threads);
    return OkStatus();
  }

  Status Share(const Buffer& /*buffer*/, intptr_t stream) override {
    const std::lock_guard lock(memory_->mutex);
    streams_.push_back(stream);
    return OkStatus();
  }

 private:
  static constexpr int64_t kAddressSpace = int64_t{1} << 34;

  struct Allocation {
    std::unique_ptr<char[]> contents;
    int64_t bytes = 0;
  };
  // Buffers share it, as a background thread may drop the last of them late.
  struct Memory {
    std::mutex mutex;
    std::map<const char*, Allocation> live;
    std::atomic<int64_t> live_bytes = 0;
  };

  // Points a device address at its contents.
  template <typename Char>
  Status Translate(Char*& address, int64_t bytes) const {
    auto found = memory_->live.upper_bound(address);
    if (bytes > 0 && found-- != memory_->live.begin()) {
      const int64_t offset = address - found->first;
      if (offset + bytes <= found->second.bytes) {
        address = found->second.contents.get() + offset;
        return OkStatus();
      }
    }
    return absl::InternalError(Cat(bytes, " bytes are not within an allocation on ", device_));
  }

  Status Translate(Moves& moves) const {
    for (auto& [to, from, bytes] : moves.copies) {
      HR_RETURN_IF_ERROR(Translate(to, bytes));
      HR_RETURN_IF_ERROR(Translate(from, bytes));
    }
    for (auto& [to, bytes, pattern] : moves.fills) HR_RETURN_IF_ERROR(Translate(to, bytes));
    const auto [lowest, highest] = std::minmax_element(moves.indices.begin(), moves.indices.end());
    for (auto& [to, from, row_bytes] : moves.gathers) {
      HR_RETURN_IF_ERROR(Translate(to, std::ssize(moves.indices) * row_bytes));
      if (*lowest < 0) return absl::InternalError("a negative index reached the GPU");
      HR_RETURN_IF_ERROR(Translate(from, (*highest + 1) * row_bytes));
    }
    return OkStatus();
  }

  const Device device_;
  char* const addresses_;
  const std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  int64_t next_ = 0;
  std::vector<intptr_t> streams_;
  std::atomic<int64_t> launches_ = 0;
  std::atomic<int64_t> downloads_ = 0;
};

// While it lives, "cuda:0" and "cuda:1" are fake.
class FakeDriver final : public AcceleratorDriver {
 public:
  FakeDriver() : previous_(SetAcceleratorDriver(this)) {}
  FakeDriver(const FakeDriver&) = delete;
  FakeDriver& operator=(const FakeDriver&) = delete;
  ~FakeDriver() override { SetAcceleratorDriver(previous_); }

  FakeGpu& gpu(int ordinal = 0) { return ordinal == 0 ? first_ : second_; }

  StatusOr<Accelerator*> Open(int ordinal) override {
    if (ordinal > 1) return ResourceError("cannot use ", Device{ordinal}, ": there are two GPUs");
    return &gpu(ordinal);
  }
  int CurrentOrdinal() override { return 0; }

 private:
  FakeGpu first_{0};
  FakeGpu second_{1};
  AcceleratorDriver* const previous_;
};

}  // namespace headrace::testing

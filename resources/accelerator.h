// What the engine asks of a GPU. gpu/ implements it with CUDA; tests install a fake.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "resources/buffer.h"
#include "resources/device.h"
#include "resources/status.h"

namespace headrace {

// Copies within one device. Destinations never overlap each other or a source, and no size is zero.
struct Moves {
  struct Copy {
    char* to;
    const char* from;
    int64_t bytes;
  };
  // The byte at address `a` becomes byte `a % 8` of the little-endian `pattern`.
  struct Fill {
    char* to;
    int64_t bytes;
    uint64_t pattern;
  };
  // Row `i` of `to` becomes row `indices[i]` of `from`.
  struct Gather {
    char* to;
    const char* from;
    int64_t row_bytes;
  };

  std::vector<Copy> copies;
  std::vector<Fill> fills;
  std::vector<Gather> gathers;
  std::span<const int64_t> indices;  // on the host, in range, shared by all gathers
};

// One GPU. Work takes effect in the order of the calls. Thread-safe.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Throws AllocationError naming the size. The buffer may be dropped while work on it is queued.
  virtual Buffer Allocate(int64_t bytes) = 0;
  // `from` may be reused on return.
  virtual Status Upload(char* to, const char* from, int64_t bytes) = 0;
  // Waits for the work before it.
  virtual Status Download(char* to, const char* from, int64_t bytes) = 0;
  // Queues all of `moves` as one kernel launch and returns without waiting.
  virtual Status Launch(const Moves& moves) = 0;
  // Makes the consumer's `stream` (a DLPack stream number) wait for the work queued so far, and
  // keeps `buffer`'s memory from being reused until that stream has finished with it.
  virtual Status Share(const Buffer& buffer, intptr_t stream) = 0;
};

// Opens the GPUs of one kind.
class AcceleratorDriver {
 public:
  virtual ~AcceleratorDriver() = default;

  // The result lives as long as the driver. A ResourceError says why there is no such GPU.
  virtual StatusOr<Accelerator*> Open(int ordinal) = 0;
  virtual int CurrentOrdinal() = 0;
};

// Returns the driver that was in use. Does not take ownership.
AcceleratorDriver* SetAcceleratorDriver(AcceleratorDriver* driver);

StatusOr<Accelerator*> GetAccelerator(Device device);
int CurrentAcceleratorOrdinal();

// `buffer` if it is on `device` already, else a copy that is.
StatusOr<Buffer> Transfer(const Buffer& buffer, Device device);

}  // namespace headrace

// The host memory pool behind Buffer. Page faults cost more than most kernels, so large blocks are
// backed by huge pages and reused, newest first. It never blocks, and returns idle memory past
// 256 MiB to the system. Thread-safe and fork-safe.
#pragma once

#include <cstdint>

namespace headrace {

struct PoolLease {
  struct Slab;

  char* memory;
  Slab* slab;  // null for a small block, which malloc serves
};

// Throws AllocationError.
PoolLease TakeFromPool(int64_t bytes);
void ReturnToPool(PoolLease lease);

}  // namespace headrace

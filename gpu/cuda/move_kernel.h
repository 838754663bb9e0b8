// The one kernel. Its file is the only one that nvcc compiles.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/move_thread.h"

namespace headrace::gpu {

// Queues `blocks` blocks of kBlockThreads threads.
cudaError_t LaunchMoveKernel(MoveTable table, int blocks, cudaStream_t stream);

}  // namespace headrace::gpu

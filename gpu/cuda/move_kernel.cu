#include "gpu/cuda/move_kernel.h"

namespace headrace::gpu {
namespace {

__global__ void __launch_bounds__(kBlockThreads) MoveKernel(const MoveTable table) {
  RunMoveThread(table, int64_t{blockIdx.x} * kBlockThreads + threadIdx.x,
                int64_t{gridDim.x} * kBlockThreads);
}

}  // namespace

cudaError_t LaunchMoveKernel(MoveTable table, int blocks, cudaStream_t stream) {
  // Unlike <<<>>> and cudaGetLastError, this cannot report an earlier call's failure as its own.
  void* arguments[] = {&table};
  return cudaLaunchKernel(MoveKernel, dim3(blocks), dim3(kBlockThreads), arguments, 0, stream);
}

}  // namespace headrace::gpu

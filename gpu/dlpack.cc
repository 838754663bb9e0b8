#include "gpu/dlpack.h"

#include "resources/accelerator.h"

namespace headrace {
namespace {

// kDLBool, which the header has only from DLPack 0.8 on.
constexpr uint8_t kBoolCode = 6;

uint8_t TypeCode(DType dtype) {
  if (dtype == DType::kBool) return kBoolCode;
  if (dtype == DType::kBFloat16) return kDLBfloat;
  if (IsFloat(dtype)) return kDLFloat;
  return IsSigned(dtype) ? kDLInt : kDLUInt;
}

// Everything that a DLManagedTensor points to.
struct Export {
  DLManagedTensor managed;
  Buffer values;
  Shape shape;
  Shape strides;
};

Shape RowMajorStrides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  // An empty tensor's other dimensions can be large enough to overflow, and any strides fit it.
  if (shape.items() == 0) return strides;
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

}  // namespace

DLDevice ToDlpack(Device device) {
  return device.is_host() ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, device.ordinal};
}

StatusOr<DlpackTensor> ToDlpack(const Tensor& tensor, intptr_t stream) {
  const DType dtype = tensor.dtype();
  if (IsString(dtype)) return TypeError("DLPack has no type for ", dtype, " values");
  if (!tensor.device().is_host()) {
    if (stream < kUnorderedStream || stream == 0) {
      return SpecError("DLPack does not allow stream ", stream, ": give 1 for CUDA's default ",
                       "stream, 2 for the per-thread one, -1 for none, or a stream's handle");
    }
    HR_ASSIGN_OR_RETURN(Accelerator * gpu, GetAccelerator(tensor.device()));
    HR_RETURN_IF_ERROR(gpu->Share(tensor.buffer(), stream));
  }

  auto* held = new Export{{}, tensor.buffer(), tensor.shape(), RowMajorStrides(tensor.shape())};
  held->managed = {
      .dl_tensor = {.data = held->values.data(),
                    .device = ToDlpack(tensor.device()),
                    .ndim = held->shape.rank(),
                    .dtype = {TypeCode(dtype), static_cast<uint8_t>(8 * ItemSize(dtype)), 1},
                    .shape = held->shape.data(),
                    .strides = held->strides.data()},
      .manager_ctx = held,
      .deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return DlpackTensor(&held->managed);
}

}  // namespace headrace

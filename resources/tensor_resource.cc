#include "resources/tensor_resource.h"

namespace headrace {
namespace {

template <typename T>
StatusOr<ResourcePtr> FromOneTensor(const std::vector<Tensor>& tensors) {
  if (tensors.size() != 1) return DataError("a saved ", T::kType, " must hold one tensor");
  return std::make_shared<T>(tensors.front());
}

const RegisterRestore kConstant("constant", FromOneTensor<ConstantResource>);
const RegisterRestore kVariable("variable", FromOneTensor<VariableResource>);

}  // namespace

VariableResource::VariableResource(const Tensor& initial)
    : spec_(initial.spec()), value_(std::make_shared<ConstantResource>(initial.Clone())) {}

Status VariableResource::Assign(const Tensor& value) {
  if (value.spec() != spec_) {
    return SpecError("cannot assign ", value.dtype(), " of shape ", value.shape(),
                     " to a variable of ", spec_.dtype, " and shape ", spec_.shape,
                     ": nothing is cast or reshaped silently");
  }
  value_.Set(std::make_shared<ConstantResource>(value.Clone()));
  return OkStatus();
}

}  // namespace headrace

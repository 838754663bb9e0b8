#include "runtime/builtin_ops.h"

#include "resources/tensor_resource.h"

namespace headrace {

StatusOr<Tensor> ConstantOf(const Call& call) {
  if (!call.resources.empty()) {
    HR_ASSIGN_OR_RETURN(const auto constant, call.resource<ConstantResource>());
    return constant->tensor();
  }
  HR_ASSIGN_OR_RETURN(const std::vector<Tensor> tensors, call.attrs.Tensors("value"));
  if (tensors.size() != 1) return SpecError("a constant has one value");
  return tensors.front();
}

namespace {

StatusOr<Lowered> BuildConstant(const Call& call) {
  HR_ASSIGN_OR_RETURN(const Tensor tensor, ConstantOf(call));
  return Lowered(tensor.spec(), [tensor](Frame& frame) {
    frame.outputs[0] = Column::Uniform(tensor, frame.rows);
    return OkStatus();
  });
}

StatusOr<Lowered> BuildReadVariable(const Call& call) {
  HR_ASSIGN_OR_RETURN(const auto variable, call.resource<VariableResource>());
  return Lowered(variable->spec(), [variable](Frame& frame) {
    const Resource& seen = frame.snapshots->Of(*variable);
    frame.outputs[0] = Column::Uniform(&seen == variable.get()
                                           ? variable->Read()
                                           : static_cast<const ConstantResource&>(seen).tensor(),
                                       frame.rows);
    return OkStatus();
  });
}

StatusOr<Lowered> BuildIdentity(const Call& call) {
  return Lowered(call.spec(0), [](Frame& frame) {
    frame.outputs[0] = frame.input(0);
    return OkStatus();
  });
}

const RegisterOp kConstant(std::string(kConstantOp), {.operands = 0}, BuildConstant);
const RegisterOp kReadVariable(std::string(kReadVariableOp), {.operands = 0, .impure = true},
                               BuildReadVariable);
const RegisterOp kIdentity(std::string(kIdentityOp), {.operands = 1}, BuildIdentity);

}  // namespace
}  // namespace headrace

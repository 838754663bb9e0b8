#include "runtime/op.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "runtime/function_library.h"
#include "runtime/value.h"

namespace headrace {
namespace {

// Written only while the library loads.
std::map<std::string, OpDef, std::less<>>& Registry() {
  static auto& registry = *new std::map<std::string, OpDef, std::less<>>;
  return registry;
}

void Add(const OpDef& op) {
  if (Registry().emplace(op.name, op).second) return;
  std::fprintf(stderr, "headrace: two ops are named %s\n", op.name.c_str());
  std::abort();
}

}  // namespace

bool Call::HasTypes(const std::vector<DType>& dtypes) const {
  return std::equal(
      operands.begin(), operands.end(), dtypes.begin(), dtypes.end(),
      [](const Operand& operand, DType dtype) { return operand.spec.dtype == dtype; });
}

StatusOr<std::shared_ptr<const Executable>> Call::function(std::string_view name) const {
  HR_ASSIGN_OR_RETURN(const proto::FunctionDef* def, attrs.Function(name));
  return library->Instantiate(*def);
}

Lowered Lowered::Several(std::vector<TensorSpec> outputs, Kernel kernel) {
  Lowered lowered;
  lowered.outputs = std::move(outputs);
  lowered.kernel = std::move(kernel);
  return lowered;
}

Lowered Lowered::Convert(std::vector<DType> dtypes) {
  Lowered lowered;
  lowered.convert = std::move(dtypes);
  return lowered;
}

RegisterOp::RegisterOp(std::string name, OpTraits traits, OpDef::Build build) {
  Add({std::move(name), traits, std::move(build), nullptr});
}

RegisterComposite::RegisterComposite(std::string name, OpTraits traits, OpDef::Expand expand) {
  Add({std::move(name), traits, nullptr, std::move(expand)});
}

StatusOr<const OpDef*> FindOp(std::string_view name, int operands) {
  const auto found = Registry().find(name);
  if (found == Registry().end()) return SpecError("there is no op named ", Quote(name));
  const int expected = found->second.traits.operands;
  if (expected != OpTraits::kAny && expected != operands) {
    return SpecError(name, " takes ", expected, " operands, not ", operands);
  }
  return &found->second;
}

std::vector<const OpDef*> AllOps() {
  std::vector<const OpDef*> ops;
  for (const auto& [name, op] : Registry()) ops.push_back(&op);
  return ops;
}

}  // namespace headrace

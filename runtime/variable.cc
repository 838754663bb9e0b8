#include "runtime/variable.h"

#include "resources/tensor_resource.h"
#include "runtime/builtin_ops.h"
#include "runtime/trace.h"

namespace headrace {
namespace {

StatusOr<Tensor> StackLiterals(std::initializer_list<Literal> items) {
  std::vector<Tensor> rows;
  for (const Literal& item : items) {
    HR_RETURN_IF_ERROR(item.tensor().status());
    const Tensor& row = rows.emplace_back(*item.tensor());
    if (row.dtype() != rows.front().dtype()) {
      return SpecError("the list mixes ", rows.front().dtype(), " and ", row.dtype(),
                       ": nothing is cast silently");
    }
    if (row.shape() != rows.front().shape()) {
      return SpecError("the list is uneven: item 0 has shape ", rows.front().shape(), " and item ",
                       rows.size() - 1, " has shape ", row.shape());
    }
  }
  if (rows.empty()) return SpecError("an empty list has no type: make a Tensor instead");
  const Column column = Column::FromRows(rows.front().spec(), rows);
  return Tensor({column.dtype(), column.spec().shape.WithLeading(column.rows())}, column.values(),
                column.chars());
}

StatusOr<Held> AddVariable(const Value& initial, const SharedName& shared, Location location) {
  HR_ASSIGN_OR_RETURN(const Tensor tensor, initial.Evaluate());
  const auto variable = std::make_shared<VariableResource>(tensor);
  variable->set_location(location);
  HR_ASSIGN_OR_RETURN(Held held, AddResource(variable, shared));
  const TensorSpec& spec = static_cast<VariableResource&>(*held.resource).spec();
  if (spec != tensor.spec()) {
    return SpecError(held.handle, " exists as ", spec, ", not ", tensor.spec());
  }
  return held;
}

}  // namespace

Literal::Literal(std::initializer_list<Literal> items) : tensor_(StackLiterals(items)) {}

Value Constant(const Literal& items, Location location) {
  HR_RETURN_IF_ERROR(At(items.tensor().status(), "Constant", location));
  return Value(*items.tensor());
}

Value Constant(const Literal& items, const Shape& shape, Location location) {
  HR_RETURN_IF_ERROR(At(items.tensor().status(), "Constant", location));
  const Tensor& flat = *items.tensor();
  const TensorSpec spec = {flat.dtype(), shape};
  if (!spec.Check().ok() || !shape.fixed() || shape.items() != flat.size()) {
    return At(SpecError(flat.size(), " items do not fill the shape ", shape), "Constant", location);
  }
  return Value(Tensor(spec, flat.buffer(), flat.chars()));
}

Variable::Variable(StatusOr<Held> held, Location location)
    : status_(At(held.status(), "Variable", location)), held_(std::move(held).value_or(Held())) {}

Variable::Variable(const Value& initial, const SharedName& shared, Location location)
    : Variable(AddVariable(initial, shared, location), location) {}

Variable Variable::Attach(const SharedName& shared, Location location) {
  return {ResourceMgr::Process().Lookup(shared.container, shared.name, VariableResource::kType),
          location};
}

Status Variable::status() const {
  if (held_.resource != nullptr) return OkStatus();
  // Abseil marks a moved-from Status as an internal error.
  if (!status_.ok() && !absl::IsInternal(status_)) return status_;
  return SpecError("this Variable is empty: default-made or moved from");
}

Value Variable::Read(Location location) const {
  HR_RETURN_IF_ERROR(status());
  return Apply(kReadVariableOp, {}, {}, location, {held_});
}

Status Assign(const Variable& variable, const Value& value, Location location) {
  HR_RETURN_IF_ERROR(variable.status());
  HR_RETURN_IF_ERROR(value.status());
  const auto assign = [&]() -> Status {
    if (IsTracing()) {
      return TraceError("a variable cannot be assigned inside a traced function, which runs only ",
                        "once: assign it between passes");
    }
    HR_ASSIGN_OR_RETURN(const Tensor tensor, value.Evaluate());
    return static_cast<VariableResource&>(*variable.held().resource).Assign(tensor);
  };
  return At(CatchAllocation(assign), "Assign", location);
}

}  // namespace headrace

#include "runtime/value.h"

#include <set>

namespace headrace {
namespace {

using State = StatusOr<Nest<Symbol>>;

}  // namespace

Value::Value(Status error) {
  if (!error.ok()) state_ = std::make_shared<State>(std::move(error));
}

Value::Value(Nest<Symbol> symbols) : state_(std::make_shared<State>(std::move(symbols))) {}

Value::Value(Tensor tensor, bool weak) {
  if (!tensor.device().is_host()) {
    *this = SpecError("a constant must be on the host, not on ", tensor.device());
    return;
  }
  const TensorSpec spec = tensor.spec();
  *this = Value(Nest<Symbol>({spec, std::make_shared<Tensor>(std::move(tensor)), weak}));
}

Value Value::Tuple(const std::vector<Value>& parts) {
  std::vector<Nest<Symbol>> nests;
  for (const Value& part : parts) {
    HR_RETURN_IF_ERROR(part.status());
    nests.push_back(part.symbols());
  }
  return Value(Nest<Symbol>::Tuple(nests));
}

Value Value::Dict(const std::vector<std::pair<std::string, Value>>& parts, Location location) {
  std::vector<std::pair<std::string, Nest<Symbol>>> nests;
  std::set<std::string_view> keys;
  for (const auto& [key, part] : parts) {
    HR_RETURN_IF_ERROR(part.status());
    if (!keys.insert(key).second) {
      return At(SpecError("the key ", Quote(key), " is given twice"), "a dict", location);
    }
    nests.emplace_back(key, part.symbols());
  }
  return Value(Nest<Symbol>::Dict(nests));
}

Status Value::status() const {
  return state_ ? state_->status() : SpecError("this Value is empty: default-made or moved from");
}

const Nest<Symbol>& Value::symbols() const {
  static const auto& none = *new Nest<Symbol>;
  return state_ && state_->ok() ? **state_ : none;
}

Spec Value::spec() const {
  std::vector<TensorSpec> leaves;
  for (const Symbol& symbol : symbols().leaves()) leaves.push_back(symbol.spec);
  return {symbols().structure(), std::move(leaves)};
}

StatusOr<Tensor> Value::Evaluate() const {
  HR_RETURN_IF_ERROR(status());
  if (!symbols().is_leaf()) return SpecError("expected one array, not ", spec());
  if (symbols()->constant == nullptr) {
    return TraceError("expected a constant, but this ", spec(),
                      " is known only when rows are read");
  }
  return CatchAllocation([&]() -> StatusOr<Tensor> { return symbols()->constant->Clone(); });
}

Value Value::operator[](const Subscript& subscript) const {
  HR_RETURN_IF_ERROR(status());
  if (symbols().is_leaf() && !subscript.key) {
    return Apply("index", {*this, Operand(subscript.position).value}, {{"items", "i"}},
                 subscript.location);
  }
  const Structure& structure = *symbols().structure();
  const auto parts = static_cast<int64_t>(structure.children().size());
  int64_t part = subscript.position < 0 ? subscript.position + parts : subscript.position;
  if (subscript.key) part = structure.Find(*subscript.key);
  const bool keyed = structure.kind() != Structure::Kind::kTuple;
  if (part < 0 || part >= parts || keyed != subscript.key.has_value()) {
    return At(SpecError(spec(), " has no part ",
                        subscript.key ? Quote(*subscript.key) : Cat(subscript.position)),
              "a subscript", subscript.location);
  }
  return Value(symbols()[static_cast<int>(part)]);
}

Operand::Operand(const Tensor& tensor, Location location)
    : value(tensor.device().is_host() ? tensor.Clone() : tensor), location(location) {}

Operand::Operand(std::string_view text, Location location)
    : value(Tensor::String(text)), location(location) {}

}  // namespace headrace

#include "runtime/attrs.h"

#include <algorithm>

#include "runtime/convert.h"

namespace headrace {
namespace {

struct Writer {
  void operator()(std::monostate /*none*/) const {}
  void operator()(const std::vector<int64_t>& items) const {
    attr.mutable_ints()->Add(items.begin(), items.end());
  }
  void operator()(const std::vector<double>& items) const {
    attr.mutable_floats()->Add(items.begin(), items.end());
  }
  void operator()(const std::vector<std::string>& items) const {
    for (const std::string& item : items) attr.add_strings(item);
  }
  void operator()(const std::vector<Tensor>& items) const {
    for (const Tensor& item : items) *attr.add_tensors() = ToProto(item);
  }
  void operator()(const AttrValue::Function& function) const {
    *attr.mutable_function() = *function;
  }

  proto::Attr& attr;
};

const proto::Attr* Find(const proto::NodeDef& node, std::string_view name) {
  for (const proto::Attr& attr : node.attrs()) {
    if (attr.name() == name) return &attr;
  }
  return nullptr;
}

// The attribute, if `count` covers all of its items.
template <typename Count>
StatusOr<const proto::Attr*> Need(const proto::NodeDef& node, std::string_view name,
                                  std::string_view kind, Count count) {
  const proto::Attr* attr = Find(node, name);
  if (attr == nullptr) return SpecError(node.op(), " needs the argument ", name);
  const int items = attr->ints_size() + attr->floats_size() + attr->strings_size() +
                    attr->tensors_size() + static_cast<int>(attr->has_function());
  if (count(*attr) != items) return SpecError(node.op(), "'s ", name, " must be ", kind);
  return attr;
}

template <typename T>
StatusOr<T> One(const proto::NodeDef& node, std::string_view name, StatusOr<std::vector<T>> items) {
  if (!items.ok()) return items.status();
  if (items->size() != 1) return SpecError(node.op(), "'s ", name, " must be a single value");
  return std::move(items->front());
}

std::string FormatTensor(const proto::Tensor& message) {
  const StatusOr<Tensor> tensor = FromProto(message);
  if (!tensor.ok()) return "?";
  if (tensor->shape().empty()) {
    if (IsString(tensor->dtype())) return Quote(tensor->values<std::string_view>()[0]);
    if (tensor->dtype() == DType::kInt64) return Cat(tensor->values<int64_t>()[0]);
    if (tensor->dtype() == DType::kFloat32) return Cat(tensor->values<float>()[0]);
    if (tensor->dtype() == DType::kFloat64) return Cat(tensor->values<double>()[0]);
  }
  return Cat('<', tensor->spec(), '>');
}

}  // namespace

void AddAttrs(const AttrList& attrs, proto::NodeDef& node) {
  for (const auto& [name, value] : attrs) {
    if (std::holds_alternative<std::monostate>(value.value)) continue;
    proto::Attr& attr = *node.add_attrs();
    attr.set_name(name);
    std::visit(Writer{attr}, value.value);
  }
  std::sort(node.mutable_attrs()->pointer_begin(), node.mutable_attrs()->pointer_end(),
            [](const proto::Attr* a, const proto::Attr* b) { return a->name() < b->name(); });
}

bool Attrs::Has(std::string_view name) const { return Find(node_, name) != nullptr; }

StatusOr<int64_t> Attrs::Int(std::string_view name, std::optional<int64_t> fallback) const {
  if (fallback && !Has(name)) return *fallback;
  return One(node_, name, Ints(name));
}

StatusOr<double> Attrs::Float(std::string_view name, std::optional<double> fallback) const {
  if (fallback && !Has(name)) return *fallback;
  return One(node_, name, Floats(name));
}

StatusOr<std::string> Attrs::String(std::string_view name,
                                    std::optional<std::string_view> fallback) const {
  if (fallback && !Has(name)) return std::string(*fallback);
  return One(node_, name, Strings(name));
}

StatusOr<DType> Attrs::Type(std::string_view name, std::optional<DType> fallback) const {
  if (fallback && !Has(name)) return *fallback;
  HR_ASSIGN_OR_RETURN(const std::string text, String(name));
  return ParseDType(text);
}

StatusOr<std::vector<int64_t>> Attrs::Ints(std::string_view name) const {
  HR_ASSIGN_OR_RETURN(const proto::Attr* attr,
                      Need(node_, name, "an integer", [](auto& a) { return a.ints_size(); }));
  return std::vector<int64_t>(attr->ints().begin(), attr->ints().end());
}

StatusOr<std::vector<double>> Attrs::Floats(std::string_view name) const {
  const auto count = [](auto& a) { return a.ints_size() + a.floats_size(); };
  HR_ASSIGN_OR_RETURN(const proto::Attr* attr, Need(node_, name, "a number", count));
  std::vector<double> numbers(attr->floats().begin(), attr->floats().end());
  numbers.insert(numbers.end(), attr->ints().begin(), attr->ints().end());
  return numbers;
}

StatusOr<std::vector<std::string>> Attrs::Strings(std::string_view name) const {
  HR_ASSIGN_OR_RETURN(const proto::Attr* attr,
                      Need(node_, name, "a string", [](auto& a) { return a.strings_size(); }));
  return std::vector<std::string>(attr->strings().begin(), attr->strings().end());
}

StatusOr<std::vector<Tensor>> Attrs::Tensors(std::string_view name) const {
  HR_ASSIGN_OR_RETURN(const proto::Attr* attr,
                      Need(node_, name, "an array", [](auto& a) { return a.tensors_size(); }));
  std::vector<Tensor> tensors;
  for (const proto::Tensor& tensor : attr->tensors()) {
    HR_ASSIGN_OR_RETURN(tensors.emplace_back(), FromProto(tensor));
  }
  return tensors;
}

StatusOr<const proto::FunctionDef*> Attrs::Function(std::string_view name) const {
  HR_ASSIGN_OR_RETURN(const proto::Attr* attr,
                      Need(node_, name, "a function", [](auto& a) { return a.has_function(); }));
  return &attr->function();
}

std::string Attrs::Format() const {
  std::vector<std::string> parts;
  for (const proto::Attr& attr : node_.attrs()) {
    if (attr.has_function()) continue;
    std::vector<std::string> items;
    for (const int64_t item : attr.ints()) items.push_back(Cat(item));
    for (const double item : attr.floats()) items.push_back(Cat(item));
    for (const std::string& item : attr.strings()) items.push_back(Quote(item));
    for (const proto::Tensor& item : attr.tensors()) items.push_back(FormatTensor(item));
    parts.push_back(
        Cat(attr.name(), '=', items.size() == 1 ? items[0] : Cat('[', JoinText(items), ']')));
  }
  return JoinText(parts);
}

}  // namespace headrace

#include "runtime/convert.h"

#include <algorithm>
#include <set>

namespace headrace {

proto::Location ToProto(Location location) {
  proto::Location message;
  message.set_file(location.file);
  message.set_line(location.line);
  return message;
}

Location FromProto(const proto::Location& location) {
  return Location::Of(location.file(), location.line());
}

proto::TensorSpec ToProto(const TensorSpec& spec) {
  proto::TensorSpec message;
  message.set_dtype(static_cast<int>(spec.dtype));
  message.mutable_shape()->Add(spec.shape.begin(), spec.shape.end());
  return message;
}

StatusOr<TensorSpec> FromProto(const proto::TensorSpec& spec) {
  if (spec.dtype() < 0 || spec.dtype() >= kDTypeCount) {
    return DataError("unknown type number ", spec.dtype());
  }
  TensorSpec read = {static_cast<DType>(spec.dtype()),
                     Shape(spec.shape().begin(), spec.shape().end())};
  if (const Status status = read.Check(); !status.ok()) return DataError(Message(status));
  return read;
}

proto::Tensor ToProto(const Tensor& tensor) {
  proto::Tensor message;
  *message.mutable_spec() = ToProto(tensor.spec());
  if (!IsString(tensor.dtype())) {
    message.mutable_values()->append(tensor.buffer().data(), tensor.buffer().size());
    return message;
  }
  for (const std::string_view item : tensor.values<const std::string_view>()) {
    message.mutable_values()->append(item);
    message.add_lengths(static_cast<int64_t>(item.size()));
  }
  return message;
}

StatusOr<Tensor> FromProto(const proto::Tensor& tensor) {
  HR_ASSIGN_OR_RETURN(const TensorSpec spec, FromProto(tensor.spec()));
  const auto mismatch = [&] { return DataError("a tensor's values do not fit ", spec); };
  if (!spec.shape.fixed()) return mismatch();
  std::string_view values = tensor.values();
  if (!IsString(spec.dtype)) {
    if (values.size() != spec.shape.items() * ItemSize(spec.dtype)) return mismatch();
    return Tensor(spec, Buffer::CopyOf(values.data(), static_cast<int64_t>(values.size())));
  }
  if (tensor.lengths_size() != spec.shape.items()) return mismatch();
  std::vector<std::string_view> items;
  for (const int64_t length : tensor.lengths()) {
    if (length < 0 || length > values.size()) return mismatch();
    items.push_back(values.substr(0, length));
    values.remove_prefix(length);
  }
  return Tensor::Strings(items, spec.shape, spec.dtype);
}

proto::Structure ToProto(const Structure& structure) {
  proto::Structure message;
  message.set_kind(static_cast<int>(structure.kind()));
  if (structure.kind() == Structure::Kind::kRagged) {
    *message.mutable_row() = ToProto(structure.row());
    return message;
  }
  for (const Structure* child : structure.children()) *message.add_children() = ToProto(*child);
  for (const std::string& key : structure.keys()) message.add_keys(key);
  return message;
}

StatusOr<const Structure*> FromProto(const proto::Structure& structure) {
  std::vector<const Structure*> children;
  for (const proto::Structure& child : structure.children()) {
    HR_ASSIGN_OR_RETURN(children.emplace_back(), FromProto(child));
  }
  std::vector<std::string> keys(structure.keys().begin(), structure.keys().end());
  switch (static_cast<Structure::Kind>(structure.kind())) {
    case Structure::Kind::kLeaf:
      return Structure::Leaf();
    case Structure::Kind::kTuple:
      return Structure::Tuple(std::move(children));
    case Structure::Kind::kDict:
      if (keys.size() != children.size() ||
          std::set(keys.begin(), keys.end()).size() != keys.size()) {
        break;
      }
      return Structure::Dict(std::move(keys), std::move(children));
    case Structure::Kind::kRagged: {
      HR_ASSIGN_OR_RETURN(const TensorSpec row, FromProto(structure.row()));
      if (row.shape.fixed()) break;
      return Structure::Ragged(row);
    }
  }
  return DataError("an element's structure is malformed");
}

proto::Spec ToProto(const Spec& spec) {
  proto::Spec message;
  *message.mutable_structure() = ToProto(*spec.structure());
  for (const TensorSpec& leaf : spec.leaves()) *message.add_leaves() = ToProto(leaf);
  return message;
}

StatusOr<Spec> FromProto(const proto::Spec& spec) {
  HR_ASSIGN_OR_RETURN(const Structure* structure, FromProto(spec.structure()));
  if (structure->leaves() != spec.leaves_size()) return DataError("a spec has missing leaves");
  std::vector<TensorSpec> leaves;
  for (const proto::TensorSpec& leaf : spec.leaves()) {
    HR_ASSIGN_OR_RETURN(leaves.emplace_back(), FromProto(leaf));
  }
  Spec read(structure, std::move(leaves));
  if (const Status status = CheckSpec(read); !status.ok()) return DataError(Message(status));
  return read;
}

proto::ResourceHandle ToProto(const ResourceHandle& handle) {
  proto::ResourceHandle message;
  message.set_container(handle.container);
  message.set_name(handle.name);
  message.set_type(handle.type);
  message.set_generation(handle.generation);
  return message;
}

ResourceHandle FromProto(const proto::ResourceHandle& handle) {
  return {handle.container(), handle.name(), handle.type(), handle.generation()};
}

}  // namespace headrace

// To and from Protobuf. Messages may come from a damaged file, so reading one checks it.
#pragma once

#include "resources/resource_mgr.h"
#include "runtime/nest.h"
#include "runtime/plan.pb.h"

namespace headrace {

proto::Location ToProto(Location location);
proto::TensorSpec ToProto(const TensorSpec& spec);
proto::Tensor ToProto(const Tensor& tensor);
proto::Structure ToProto(const Structure& structure);
proto::Spec ToProto(const Spec& spec);
proto::ResourceHandle ToProto(const ResourceHandle& handle);

Location FromProto(const proto::Location& location);
StatusOr<TensorSpec> FromProto(const proto::TensorSpec& spec);
StatusOr<Tensor> FromProto(const proto::Tensor& tensor);
StatusOr<const Structure*> FromProto(const proto::Structure& structure);
StatusOr<Spec> FromProto(const proto::Spec& spec);
ResourceHandle FromProto(const proto::ResourceHandle& handle);

}  // namespace headrace

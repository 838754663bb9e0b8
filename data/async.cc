#include "data/async.h"

namespace headrace {

Pending<StatusOr<Element>> GetAsync(const Dataset& dataset, int64_t index) {
  return Pending<StatusOr<Element>>([=] { return dataset.Get(index); });
}

Pending<StatusOr<Columns>> GatherAsync(const Dataset& dataset, std::vector<int64_t> indices) {
  return Pending<StatusOr<Columns>>(
      [dataset, indices = std::move(indices)] { return dataset.Gather(indices); });
}

Pending<Dataset> MaterializeAsync(const Dataset& dataset, MaterializeOptions options,
                                  Location location) {
  // "cuda" means the caller's current GPU, not the new thread's.
  if (const StatusOr<Device> device = Device::Parse(options.device); device.ok()) {
    options.device = ToString(*device);
  }
  return Pending<Dataset>([dataset, options = std::move(options), location] {
    return dataset.Materialize(options, location);
  });
}

}  // namespace headrace

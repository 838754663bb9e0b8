#include "data/plan/dataset_state.h"
#include "data/plan/streams.h"
#include "resources/accelerator.h"

namespace headrace {
namespace {

class ToStep : public Step {
  Status Check(Traits& traits) override {
    HR_ASSIGN_OR_RETURN(const std::string device, attrs().String("device"));
    HR_ASSIGN_OR_RETURN(traits.device, Device::Parse(device));
    traits.placed_by = culprit();
    return OkStatus();
  }

  StatusOr<Block> Moved(Block block) const {
    for (Column& column : block.columns) {
      if (!column.present() || IsString(column.dtype())) continue;
      StatusOr<Buffer> values = Transfer(column.values(), traits().device);
      if (!values.ok()) return Own(values.status());
      column = column.WithValues(column.dtype(), *std::move(values));
    }
    return block;
  }

  StatusOr<Block> Gather(const Pass& pass, const Request& request) const override {
    HR_ASSIGN_OR_RETURN(Block block, input().Gather(pass, request));
    return Moved(std::move(block));
  }

  std::unique_ptr<Stream> OpenStream(const Pass& pass, Chance chance) const override {
    return Transformed(input().Open(pass, chance),
                       [this](const Block& block) { return Moved(block); });
  }
};

const RegisterStep kTo("to", 1, RegisterStep::New<ToStep>);

}  // namespace

Dataset Dataset::To(std::string_view device, Location location) const {
  HR_RETURN_IF_ERROR(status());
  // "cuda" is whichever GPU is current now.
  const StatusOr<Device> resolved = Device::Parse(device);
  HR_RETURN_IF_ERROR(At(resolved.status(), "to", location));
  return AddStep("to", {*this}, {{"device", ToString(*resolved)}}, location);
}

}  // namespace headrace

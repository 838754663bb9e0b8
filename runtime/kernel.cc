#include "runtime/kernel.h"

#include <vector>

namespace headrace {

Column& Frame::Allocate(int i) { return AllocateShaped({}, i); }

Column& Frame::AllocateShaped(Buffer dims, int i) {
  if (!destinations.empty() && destinations[i].size() > 0) {
    return outputs[i] = Column::Dense(output_specs[i], rows, destinations[i]);
  }
  return outputs[i] = Column::AllocateShaped(output_specs[i], rows, std::move(dims));
}

Buffer Frame::InputChars() const {
  if (inputs.size() == 1) return input(0).chars();
  std::vector<Buffer> parts;
  for (const Column* column : inputs) parts.push_back(column->chars());
  return Buffer::Bundle(parts);
}

}  // namespace headrace

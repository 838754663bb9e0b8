#include "ops/numeric/loop.h"

#include <cstring>

namespace headrace::ops {

void Loop::Run(Inputs inputs, char* output, int64_t count) const {
  if (count == 0) return;
  if (!vectorized || count % kStep == 0) return function(inputs.data(), output, count);
  if (count > kStep) {
    function(inputs.data(), output, count - count % kStep);
    // The last step overlaps the one before.
    for (int i = 0; i < arity; ++i) inputs[i] += (count - kStep) * ItemSize(operands[i]);
    return function(inputs.data(), output + (count - kStep) * ItemSize(result), kStep);
  }
  alignas(64) char padded[kMaxOperands + 1][kStep * sizeof(double)];
  for (int i = 0; i < arity; ++i) {
    std::memset(padded[i], 0, kStep * ItemSize(operands[i]));
    std::memcpy(padded[i], inputs[i], count * ItemSize(operands[i]));
    inputs[i] = padded[i];
  }
  function(inputs.data(), padded[kMaxOperands], kStep);
  std::memcpy(output, padded[kMaxOperands], count * ItemSize(result));
}

}  // namespace headrace::ops

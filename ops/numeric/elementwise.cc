#include "ops/numeric/elementwise.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/broadcast.h"
#include "ops/numeric/spread.h"

namespace headrace::ops {
namespace {

bool SameBytes(const Buffer& a, const Buffer& b) {
  return a.size() == b.size() &&
         (a.size() == 0 || a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

// Whether broadcasting the ragged `leader` with `other` is sure to leave its shapes as they are.
bool Leads(const Column& leader, const Column& other) {
  if (other.ragged()) {
    return SameBytes(leader.offsets(), other.offsets()) &&
           SameBytes(leader.shapes(), other.shapes());
  }
  return Broadcast(leader.spec().shape, other.spec().shape) == leader.spec().shape;
}

Status RunLoop(const Loop& loop, Frame& frame) {
  HR_RETURN_IF_ERROR(AllocateBroadcast(frame));
  Column& output = frame.outputs[0];
  if (IsString(output.dtype())) output.set_chars(frame.InputChars());
  const int64_t items = output.items();
  if (items == 0) return OkStatus();

  std::array<Buffer, Loop::kMaxOperands> cycles;
  std::array<int64_t, Loop::kMaxOperands> lengths = {};
  std::array<int64_t, Loop::kMaxOperands> positions = {};
  for (int i = 0; i < loop.arity; ++i) {
    cycles[i] = SpreadCyclic(frame.input(i), output);
    lengths[i] = cycles[i].size() / ItemSize(loop.operands[i]);
  }
  for (int64_t done = 0; done < items;) {
    Loop::Inputs inputs = {};
    int64_t count = items - done;
    for (int i = 0; i < loop.arity; ++i) {
      if (positions[i] == lengths[i]) positions[i] = 0;
      inputs[i] = cycles[i].data() + positions[i] * ItemSize(loop.operands[i]);
      count = std::min(count, lengths[i] - positions[i]);
    }
    loop.Run(inputs, output.data() + done * ItemSize(loop.result), count);
    for (int64_t& position : positions) position += count;
    done += count;
  }
  return OkStatus();
}

}  // namespace

Status AllocateBroadcast(Frame& frame) {
  const TensorSpec& spec = frame.output_specs[0];
  const auto inputs = frame.inputs;
  if (std::none_of(inputs.begin(), inputs.end(), [](const Column* in) { return in->ragged(); })) {
    frame.Allocate();
    return OkStatus();
  }
  for (const Column* leader : inputs) {
    const auto follows = [&](const Column* other) { return Leads(*leader, *other); };
    if (leader->ragged() && leader->spec().shape == spec.shape &&
        std::all_of(inputs.begin(), inputs.end(), follows)) {
      Buffer values = Buffer::AllocateItems(leader->items(), ItemSize(spec.dtype));
      frame.outputs[0] = leader->WithValues(spec.dtype, std::move(values));
      return OkStatus();
    }
  }
  Buffer dims = Buffer::Of<int64_t>(frame.rows * spec.shape.rank());
  for (int64_t row = 0; row < frame.rows; ++row) {
    HR_ASSIGN_OR_RETURN(const Shape shape, BroadcastRow(inputs, row));
    std::copy(shape.begin(), shape.end(), dims.data<int64_t>() + row * shape.rank());
  }
  frame.AllocateShaped(std::move(dims));
  return OkStatus();
}

StatusOr<Lowered> Elementwise(const Call& call, const Loop& loop, DType result) {
  HR_ASSIGN_OR_RETURN(Shape shape, BroadcastShape(call.operands));
  return Lowered({result, std::move(shape)}, [loop](Frame& frame) { return RunLoop(loop, frame); });
}

}  // namespace headrace::ops

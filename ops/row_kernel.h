// Lifts a function of one row to a kernel. The adapter owns the loops and the allocation.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include "runtime/kernel.h"
#include "runtime/random.h"

namespace headrace::ops {

// One row of a kernel's inputs and of its single output.
struct Row {
  template <typename T>
  std::span<const T> in(int i) const {
    return frame.input(i).row<const T>(index);
  }
  const char* in_bytes(int i) const { return frame.input(i).row_bytes(index); }
  int64_t size(int i) const { return frame.input(i).size(index); }
  int64_t dim(int i, int axis) const { return frame.input(i).dim(index, axis); }
  Shape shape(int i) const { return frame.input(i).shape(index); }
  // `stream` is Call::stream.
  Random random(uint64_t stream) const { return Random(Fold(stream, frame.keys[index])); }

  // These are for `write` only.
  template <typename T>
  std::span<T> out() const {
    return frame.outputs[0].row<T>(index);
  }
  char* out_bytes() const { return frame.outputs[0].row_bytes(index); }
  Shape out_shape() const { return frame.outputs[0].shape(index); }

  const Frame& frame;
  int64_t index;
};

// Calls `body`, which returns void or a Status, on each row.
template <typename Body>
Status ForEachRow(const Frame& frame, const Body& body) {
  for (int64_t index = 0; index < frame.rows; ++index) {
    if constexpr (std::is_void_v<std::invoke_result_t<Body, Row>>) {
      body(Row{frame, index});
    } else {
      HR_RETURN_IF_ERROR(body(Row{frame, index}));
    }
  }
  return OkStatus();
}

// For an output of fixed shape, which `write(Row)` fills. Strings written may view the inputs'.
template <typename Write>
Kernel RowKernel(Write write) {
  return [write = std::move(write)](Frame& frame) {
    Column& out = frame.Allocate();
    if (IsString(out.dtype())) out.set_chars(frame.InputChars());
    return ForEachRow(frame, write);
  };
}

// For any output. `measure(Row, std::span<int64_t> dims)` first gives each row's shape, and may
// fail.
template <typename Measure, typename Write>
Kernel RowKernel(Measure measure, Write write) {
  return [measure = std::move(measure), write = std::move(write)](Frame& frame) -> Status {
    const int64_t rank = frame.output_specs[0].shape.rank();
    Buffer dims = Buffer::Of<int64_t>(frame.rows * rank);
    HR_RETURN_IF_ERROR(ForEachRow(frame, [&](Row row) {
      return measure(row, dims.span<int64_t>().subspan(row.index * rank, rank));
    }));
    Column& out = frame.AllocateShaped(std::move(dims));
    if (IsString(out.dtype())) out.set_chars(frame.InputChars());
    return ForEachRow(frame, write);
  };
}

}  // namespace headrace::ops

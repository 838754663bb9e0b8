// Ops that take a string apart or put one together.
#include <algorithm>

#include "ops/byte_scan.h"
#include "ops/row_kernel.h"
#include "ops/string_kernel.h"
#include "runtime/rearrange.h"

namespace headrace::ops {
namespace {

const RegisterOp kSplit("split", {.operands = 1}, [](const Call& call) -> StatusOr<Lowered> {
  HR_RETURN_IF_ERROR(CheckOneString(call));
  HR_ASSIGN_OR_RETURN(const std::string separator, TextAttr(call, "sep", call.dtype(0)));
  if (separator.empty() && call.attrs.Has("sep")) {
    return SpecError("the separator is empty: leave it out to split on white space");
  }
  return Lowered({call.dtype(0), {kVaries}}, [separator](Frame& frame) {
    const Column in = Expand(frame.input(0));
    Buffer offsets = Buffer::Of<int64_t>(frame.rows + 1);
    offsets.data<int64_t>()[0] = 0;
    Buffer parts = SplitTexts(StringsOf(in), separator, offsets.data<int64_t>() + 1);
    frame.outputs[0] =
        Column::Ragged(frame.output_specs[0], std::move(parts), std::move(offsets), {}, in.chars());
    return OkStatus();
  });
});

const RegisterOp kJoin("join", {}, [](const Call& call) -> StatusOr<Lowered> {
  if (call.arity() == 0) return SpecError("there is nothing to join");
  HR_RETURN_IF_ERROR(CheckStrings(call));
  DType dtype = DType::kStr;
  for (const Call::Operand& part : call.operands) {
    if (part.spec.dtype == DType::kBytes) dtype = DType::kBytes;
    if (call.arity() > 1 && !part.spec.shape.empty()) {
      return SpecError("join takes one array or several scalars, but one of its parts is ",
                       part.spec, ": join that first, or use + to join item by item");
    }
  }
  HR_ASSIGN_OR_RETURN(const std::string separator, TextAttr(call, "sep", dtype));
  return Lowered({dtype, {}}, [separator](Frame& frame) {
    StringBuilder builder;
    for (int64_t row = 0; row < frame.rows; ++row) {
      std::string_view before;
      for (const Column* part : frame.inputs) {
        for (const std::string_view item : part->row<const std::string_view>(row)) {
          builder.text().append(before).append(item);
          before = separator;
        }
      }
      builder.EndString();
    }
    Column& out = frame.Allocate();
    out.set_chars(builder.Finish(out.data<std::string_view>()));
    return OkStatus();
  });
});

const RegisterOp kToBytes("to_bytes", {.operands = 1}, [](const Call& call) -> StatusOr<Lowered> {
  HR_RETURN_IF_ERROR(CheckOneString(call));
  const auto measure = [](Row row, std::span<int64_t> dims) {
    dims[0] = std::ssize(row.in<std::string_view>(0)[0]);
  };
  const auto write = [](Row row) {
    const std::string_view text = row.in<std::string_view>(0)[0];
    std::copy(text.begin(), text.end(), row.out_bytes());
  };
  return Lowered({DType::kUInt8, {kVaries}}, RowKernel(measure, write));
});

}  // namespace
}  // namespace headrace::ops

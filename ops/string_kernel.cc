#include "ops/string_kernel.h"

#include "ops/utf8.h"

namespace headrace::ops {

Status CheckStrings(const Call& call) {
  for (const Call::Operand& operand : call.operands) {
    if (!IsString(operand.spec.dtype))
      return SpecError("expected str or bytes, not ", operand.spec);
  }
  return OkStatus();
}

Status CheckOneString(const Call& call) {
  HR_RETURN_IF_ERROR(CheckStrings(call));
  if (call.spec(0).shape.empty()) return OkStatus();
  return SpecError("expected one string, not ", call.spec(0),
                   ": do this before batching, or join the strings first");
}

StatusOr<std::string> TextAttr(const Call& call, std::string_view name, DType dtype) {
  HR_ASSIGN_OR_RETURN(std::string text, call.attrs.String(name, ""));
  if (dtype != DType::kStr || IsUtf8(text)) return text;
  return SpecError(name, " must be UTF-8 to be used with str, but ", DescribeBadUtf8(text));
}

Buffer StringBuilder::Finish(std::string_view* views) const {
  Buffer chars = Buffer::CopyOf(text_.data(), static_cast<int64_t>(text_.size()));
  size_t begin = 0;
  for (const size_t end : ends_) {
    *views++ = {chars.data() + begin, end - begin};
    begin = end;
  }
  return chars;
}

}  // namespace headrace::ops

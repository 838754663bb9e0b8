#include "resources/tensor.h"

#include <algorithm>

namespace headrace {

Tensor Tensor::Strings(std::span<const std::string_view> items, Shape shape, DType dtype) {
  Buffer views = Buffer::CopyOf(items.data(), static_cast<int64_t>(items.size_bytes()));
  Buffer chars = CompactStrings(views.span<std::string_view>());
  return {{dtype, std::move(shape)}, std::move(views), std::move(chars)};
}

Tensor Tensor::Strings(const std::vector<std::string>& items, DType dtype) {
  const std::vector<std::string_view> views(items.begin(), items.end());
  return Strings(views, {static_cast<int64_t>(views.size())}, dtype);
}

Tensor Tensor::Clone() const {
  if (IsString(dtype())) return Strings(values<const std::string_view>(), shape(), dtype());
  return {spec_, Buffer::CopyOf(values_.data(), values_.size())};
}

Buffer CompactStrings(std::span<std::string_view> views) {
  int64_t bytes = 0;
  for (const std::string_view view : views) bytes += static_cast<int64_t>(view.size());
  Buffer chars = Buffer::Allocate(bytes);
  char* next = chars.data();
  for (std::string_view& view : views) {
    char* start = next;
    next = std::copy(view.begin(), view.end(), next);
    view = {start, view.size()};
  }
  return chars;
}

}  // namespace headrace

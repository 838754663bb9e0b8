// One concrete array.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "resources/buffer.h"
#include "resources/shape.h"

namespace headrace {

// Contiguous items in row-major order. Copies share the memory.
//
// Items of str and bytes are views. Their characters are always in padded host buffers
// (Buffer::kPadding may be read past any view's end, even an empty one's), which `chars` keeps
// alive.
class Tensor {
 public:
  // An empty bool vector.
  Tensor() = default;
  // `values` holds exactly the items of the fixed shape.
  Tensor(TensorSpec spec, Buffer values, Buffer chars = {})
      : spec_(std::move(spec)), values_(std::move(values)), chars_(std::move(chars)) {}

  // Copies of C++ data. `shape` must have as many items as are given.
  template <typename T>
  static Tensor Of(std::span<const T> items, Shape shape) {
    static_assert(std::is_arithmetic_v<T>);
    return {{DTypeOf<T>(), std::move(shape)}, Buffer::CopyOf(items.data(), items.size_bytes())};
  }
  template <typename T>
  static Tensor Vector(const std::vector<T>& items) {
    return Of<T>(items, {static_cast<int64_t>(items.size())});
  }
  template <typename T>
  static Tensor Scalar(T item) {
    return Of<T>({&item, 1}, {});
  }
  // For kStr the caller vouches that the items are UTF-8.
  static Tensor Strings(std::span<const std::string_view> items, Shape shape,
                        DType dtype = DType::kStr);
  static Tensor Strings(const std::vector<std::string>& items, DType dtype = DType::kStr);
  static Tensor String(std::string_view item, DType dtype = DType::kStr) {
    return Strings({&item, 1}, {}, dtype);
  }

  const TensorSpec& spec() const { return spec_; }
  DType dtype() const { return spec_.dtype; }
  const Shape& shape() const { return spec_.shape; }
  int64_t size() const { return values_.size() / ItemSize(dtype()); }
  Device device() const { return values_.device(); }
  const Buffer& buffer() const { return values_; }
  const Buffer& chars() const { return chars_; }

  // The items; none if T is not their type (std::string_view for str and bytes).
  template <typename T>
  std::span<T> values() const {
    constexpr DType kAsked = DTypeOf<std::remove_const_t<T>>();
    const bool fits = kAsked == dtype() || (IsString(kAsked) && IsString(dtype()));
    return fits ? values_.span<T>() : std::span<T>();
  }

  // A copy that shares nothing. Host only.
  Tensor Clone() const;

 private:
  TensorSpec spec_ = {DType::kBool, {0}};
  Buffer values_;
  Buffer chars_;
};

// Copies the characters of `views` into one new buffer, and points the views at it.
Buffer CompactStrings(std::span<std::string_view> views);

}  // namespace headrace

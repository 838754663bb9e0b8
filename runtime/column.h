// One leaf of many elements.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "resources/tensor.h"

namespace headrace {

// The rows' items lie end to end in `values`. The spec decides the layout:
//
//   dense    a fixed shape. Nothing else is stored.
//   ragged   a shape that varies. `offsets` holds rows + 1 int64 item offsets, starting at 0, and
//            above rank 1 `shapes` holds rows x rank int64 dimensions.
//   uniform  a fixed shape with one row stored, which stands for all: a constant in a function.
//
// Strings are views, as in Tensor. Only `values` may be on a GPU. Copies share the memory.
class Column {
 public:
  // An absent column: one that no later step reads.
  Column() {}  // NOLINT(modernize-use-equals-default): that would zero the whole object first

  static Column Dense(TensorSpec spec, int64_t rows, Buffer values, Buffer chars = {}) {
    return {std::move(spec), rows, std::move(values), std::move(chars)};
  }
  static Column Ragged(TensorSpec spec, Buffer values, Buffer offsets, Buffer shapes = {},
                       Buffer chars = {});
  static Column Uniform(const Tensor& tensor, int64_t rows);
  // The leading axis of `tensor` as rows, sharing its memory. Its rank must be at least 1.
  static Column RowsOf(const Tensor& tensor);
  // Copies host tensors that `spec` admits.
  static Column FromRows(const TensorSpec& spec, std::span<const Tensor> rows);

  // Uninitialized values. These throw AllocationError.
  static Column Allocate(TensorSpec spec, int64_t rows, Device device = {});  // a fixed shape
  // Any spec. `dims` holds rows x rank int64 dimensions.
  static Column AllocateShaped(TensorSpec spec, int64_t rows, Buffer dims, Device device = {});

  bool present() const { return rows_ >= 0; }
  bool ragged() const { return offsets_.size() > 0; }
  bool uniform() const { return uniform_; }
  const TensorSpec& spec() const { return spec_; }
  DType dtype() const { return spec_.dtype; }
  int rank() const { return spec_.shape.rank(); }
  int64_t rows() const { return rows_; }
  Device device() const { return values_.device(); }

  const Buffer& values() const { return values_; }
  const Buffer& offsets() const { return offsets_; }
  const Buffer& shapes() const { return shapes_; }
  const Buffer& chars() const { return chars_; }
  void set_chars(Buffer chars) { chars_ = std::move(chars); }

  // The stored items, flat: one row's worth if the column is uniform. T is not checked.
  template <typename T = char>
  T* data() const {
    return values_.data<T>();
  }
  int64_t items() const { return values_.size() / ItemSize(dtype()); }

  // These work for every layout. Offsets and sizes count items.
  int64_t offset(int64_t row) const {
    return ragged() ? offsets_.data<int64_t>()[row] : uniform_ ? 0 : row * row_items_;
  }
  int64_t size(int64_t row) const { return ragged() ? offset(row + 1) - offset(row) : row_items_; }
  int64_t dim(int64_t row, int axis) const {
    if (!ragged()) return spec_.shape[axis];
    return rank() == 1 ? size(row) : shapes_.data<int64_t>()[row * rank() + axis];
  }
  Shape shape(int64_t row) const;
  template <typename T>
  std::span<T> row(int64_t row) const {
    return {data<T>() + offset(row), static_cast<size_t>(size(row))};
  }
  char* row_bytes(int64_t row) const { return data() + offset(row) * ItemSize(dtype()); }

  // These share memory.
  Tensor Row(int64_t row) const;
  // Of a column of one row: that row, without touching a reference count.
  Tensor OnlyRow() && { return {{dtype(), shape(0)}, std::move(values_), std::move(chars_)}; }
  Column Slice(int64_t first, int64_t count) const;
  // The same rows and shapes over other items, such as an elementwise op's result.
  Column WithValues(DType dtype, Buffer values, Buffer chars = {}) const;
  // The same items with a shape per row, under a spec that admits them. Not for a uniform column.
  Column Reshaped(TensorSpec spec, int64_t rows, Buffer dims) const;
  // Under a looser spec. Not for a uniform column.
  Column Relaxed(const TensorSpec& spec) const;

  // rows x rank int64 dimensions.
  Buffer Dims() const;

 private:
  Column(TensorSpec spec, int64_t rows, Buffer values, Buffer chars)
      : spec_(std::move(spec)),
        rows_(rows),
        row_items_(spec_.shape.items()),
        values_(std::move(values)),
        chars_(std::move(chars)) {}

  // Everything but the values.
  static Column Layout(TensorSpec spec, int64_t rows, Buffer dims);

  TensorSpec spec_;
  int64_t rows_ = -1;
  int64_t row_items_ = 0;
  bool uniform_ = false;
  Buffer values_;
  Buffer offsets_;
  Buffer shapes_;
  Buffer chars_;
};

}  // namespace headrace

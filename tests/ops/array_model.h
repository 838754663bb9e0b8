// A naive array of any type, and a way to run a traced function on rows of them.
#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/executable.h"
#include "runtime/random.h"
#include "runtime/value.h"

namespace headrace::testing {

// Each item is its bytes, so equal arrays are equal bit for bit.
struct ModelArray {
  static ModelArray Of(const Tensor& tensor);
  // Calls `item` with each position, in row-major order.
  static ModelArray Tabulate(DType dtype, const Shape& shape,
                             const std::function<std::string(Shape)>& item);
  static ModelArray Integers(const std::vector<int64_t>& items, const Shape& shape);
  // Numbers come from [low, high), and strings are a few short words.
  static ModelArray Draw(Random& random, DType dtype, const Shape& shape, int64_t low = -100,
                         int64_t high = 100);

  const std::string& at(const Shape& position) const;
  int64_t integer(const Shape& position = {}) const;  // of an int64 array
  Tensor tensor() const;

  bool operator==(const ModelArray&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const ModelArray& array);

  DType dtype = DType::kInt64;
  Shape shape;
  std::vector<std::string> items;
};

// One operand in every row.
struct ModelColumn {
  enum class Layout { kDense, kRagged, kConstant };  // a constant is its first row

  Layout layout;
  std::vector<ModelArray> rows;
};

using ModelBody = std::function<Value(const std::vector<Value>&)>;

// A function compiled for some columns.
class ModelFunction {
 public:
  static StatusOr<ModelFunction> Of(const std::vector<ModelColumn>& columns, const ModelBody& body);

  // Runs rows [first, first + count) as one block, and gives each row's leaves in turn. A row's key
  // depends on its number alone.
  StatusOr<std::vector<ModelArray>> Run(int64_t first, int64_t count) const;

 private:
  std::vector<ModelColumn> columns_;
  std::shared_ptr<const Executable> executable_;
};

// Compiles `body` and runs it on all rows.
StatusOr<std::vector<ModelArray>> RunRows(const std::vector<ModelColumn>& columns,
                                          const ModelBody& body);

// The spec that tracing `body` infers for its one result.
StatusOr<TensorSpec> InferredSpec(const std::vector<TensorSpec>& operands, const ModelBody& body);

// In [low, high).
inline int64_t Between(Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random.Below(high - low));
}

// Mostly small dimensions, some zero, and at times one that is long enough for vector loops.
Shape DrawShape(Random& random, int rank);
// Three rows in any layout. They have `shape`, but ragged ones redraw the axes in `varying`.
ModelColumn DrawColumn(Random& random, DType dtype, const Shape& shape,
                       const std::vector<int>& varying);
// The same for any type and shape of this rank.
ModelColumn DrawColumn(Random& random, int rank);

}  // namespace headrace::testing

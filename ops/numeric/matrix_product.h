// Products of row-major matrices.
#pragma once

#include <cstdint>

#include "resources/dtype.h"

namespace headrace::ops {

// out (rows x columns) = a (rows x depth) times b (depth x columns). `out` is not empty.
struct MatrixProduct {
  const char* a;
  const char* b;
  char* out;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// `dtype` is bool, an integer, float32 or float64. No bit of the result depends on an address.
void MultiplyMatrices(DType dtype, const MatrixProduct& product);

// The same, where no row's result depends on its position or on the number of rows either.
void MultiplyRows(DType dtype, const MatrixProduct& product);

}  // namespace headrace::ops

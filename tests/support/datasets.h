// Reading datasets into plain vectors. Errors throw, which fails the test.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "data/dataset.h"
#include "tests/support/testing.h"

namespace headrace::testing {

using Numbers = std::vector<int64_t>;

inline Numbers Iota(int64_t count, int64_t first = 0) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// Appends the items of every leaf, all int64, of up to `most` more elements.
inline Status ReadInto(Numbers& numbers, const Iterator& iterator, int64_t most = INT64_MAX) {
  for (; most > 0; --most) {
    HR_ASSIGN_OR_RETURN(const std::optional<Element> element, iterator.Next());
    if (!element) break;
    for (const Tensor& leaf : element->leaves()) {
      for (const int64_t item : leaf.values<const int64_t>()) numbers.push_back(item);
    }
  }
  return OkStatus();
}

inline Numbers Flat(const Iterator& iterator, int64_t most = INT64_MAX) {
  Numbers numbers;
  const Status status = ReadInto(numbers, iterator, most);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return numbers;
}

// Of the dataset's next epoch.
inline Numbers Flat(const Dataset& dataset, const IteratorOptions& options = {}) {
  return Flat(Ok(dataset.MakeIterator(options)));
}

// The error that ends the next epoch.
inline Status PassStatus(const Dataset& dataset) {
  HR_ASSIGN_OR_RETURN(const Iterator iterator, dataset.MakeIterator());
  return iterator.ForEach([](const Element& /*element*/) {});
}

// "name_test.cc:12", as a message names that line.
inline std::string Line(Location location = Location::Here()) { return ToString(location); }

}  // namespace headrace::testing

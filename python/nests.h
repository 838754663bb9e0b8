// Nested elements to and from Python's tuples and dicts.
#pragma once

#include <nanobind/stl/string.h>

#include <string>
#include <utility>
#include <vector>

#include "python/calls.h"
#include "resources/tensor.h"
#include "runtime/column.h"
#include "runtime/nest.h"

namespace headrace::python {

nb::object ToPython(const Nest<Tensor>& element);
nb::object ToPython(const Nest<Column>& columns);
nb::object ToPython(const Spec& spec);
// From tuples and dicts of headrace.Spec.
Spec SpecFromPython(nb::handle spec);

// The keys of a dict structure, as interned strings that are kept for ever.
const std::vector<nb::handle>& KeysOf(const Structure& dict);

// Tuples and dicts around `part(structure, first_leaf)` for each leaf or ragged batch.
template <typename Part>
nb::object Unpack(const Structure& structure, const Part& part, int first = 0) {
  const int count = static_cast<int>(structure.children().size());
  const auto child = [&](int i) {
    return Unpack(*structure.children()[i], part, first + structure.first_leaf(i));
  };
  if (structure.kind() == Structure::Kind::kTuple) {
    nb::object tuple = Steal(PyTuple_New(count));
    for (int i = 0; i < count; ++i) PyTuple_SET_ITEM(tuple.ptr(), i, child(i).release().ptr());
    return tuple;
  }
  if (structure.kind() != Structure::Kind::kDict) return part(structure, first);
  const std::vector<nb::handle>& keys = KeysOf(structure);
  nb::object dict = Steal(PyDict_New());
  for (int i = 0; i < count; ++i) {
    if (PyDict_SetItem(dict.ptr(), keys[i].ptr(), child(i).ptr()) != 0) nb::raise_python_error();
  }
  return dict;
}

// The inverse, for a Nest or a Value: `part(object)` converts what is neither a tuple nor a dict.
template <typename Packed, typename Part>
Packed Pack(nb::handle object, const Part& part) {
  if (nb::isinstance<nb::tuple>(object)) {
    std::vector<Packed> parts;
    for (const nb::handle child : object) parts.push_back(Pack<Packed>(child, part));
    return Packed::Tuple(parts);
  }
  if (!nb::isinstance<nb::dict>(object)) return part(object);
  std::vector<std::pair<std::string, Packed>> parts;
  for (const auto [key, child] : nb::borrow<nb::dict>(object)) {
    parts.emplace_back(StringOf(key), Pack<Packed>(child, part));
  }
  return Packed::Dict(parts);
}

}  // namespace headrace::python

// Runtimes, variables and vocabularies.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ops/vocabulary.h"
#include "python/module.h"
#include "python/tensors.h"
#include "python/values.h"
#include "runtime/variable.h"

namespace headrace::python {
namespace {

template <typename Make>
auto Made(const Make& make) {
  auto resource = Blocking(make);
  Check(resource.status());
  return resource;
}

void BindRuntime(nb::module_& module) {
  using Self = Owned<Runtime>;
  using Scope = std::optional<Runtime::Scope>;
  struct Entered {
    Scope scope;
  };
  nb::class_<Entered>(module, "Scope")
      .def("__init__",
           [](Entered* self, const Self& runtime) {
             new (self) Entered{Scope(std::in_place, *runtime)};
           })
      .def("leave", [](Entered& self) { WithoutGil([&] { self.scope.reset(); }); });
  nb::class_<Self>(module, "Runtime")
      .def("__init__", [](Self* self) { new (self) Self(Runtime()); })
      .def_prop_ro("closed", [](const Self& self) { return !self->status().ok(); })
      .def("close", [](const Self& self) { WithoutGil([&] { self->Close(); }); });
  nb::class_<SharedName>(module, "SharedName").def(nb::init<std::string, std::string>());
  module.def("reset", [](const std::string& container) { WithoutGil([&] { Reset(container); }); });
}

void BindVariable(nb::module_& module) {
  nb::class_<Variable>(module, "Variable")
      .def_static("make",
                  [](const Value& initial, const SharedName& shared, Location location) {
                    return Made([&] { return Variable(initial, shared, location); });
                  })
      .def_static("attach",
                  [](const SharedName& shared, Location location) {
                    return Made([&] { return Variable::Attach(shared, location); });
                  })
      .def("read",
           [](const Variable& self, Location location) { return ToPython(self.Read(location)); })
      .def("assign", [](const Variable& self, const Value& value, Location location) {
        Check(Blocking([&] { return Assign(self, value, location); }));
      });
}

VocabularyOptions Options(int64_t default_id, std::optional<std::string> default_word,
                          int64_t oov_buckets, const SharedName& shared) {
  return {std::move(default_word), default_id, oov_buckets, shared};
}

nb::tuple Save(const Vocabulary& self) {
  const Resource::State state = Check(Blocking([&] { return self.held().resource->Save(); }));
  nb::list tensors;
  for (const Tensor& tensor : state.tensors) tensors.append(ToPython(tensor));
  return nb::make_tuple(state.kind, tensors);
}

Vocabulary Load(const std::string& kind, const std::vector<Tensor>& tensors, Location location) {
  const ResourcePtr table = Check(Blocking([&] { return Restore({kind, tensors}); }));
  return Made([&] { return Vocabulary(AddResource(table), location); });
}

auto Traced(Value (Vocabulary::*method)(const Operand&) const) {
  return [method](const Vocabulary& self, const Value& value, Location location) {
    return ToPython(Brief([&] { return (self.*method)({value, location}); }));
  };
}

void BindVocabulary(nb::module_& module) {
  nb::class_<VocabularyOptions>(module, "VocabularyOptions").def_static("make", &Options);
  nb::class_<Vocabulary>(module, "Vocabulary")
      .def_static("make",
                  [](const Tensor& words, const VocabularyOptions& options, Location location) {
                    const std::span<std::string_view> list = words.values<std::string_view>();
                    return Made([&] {
                      return Vocabulary(std::vector<std::string>(list.begin(), list.end()), options,
                                        location);
                    });
                  })
      .def_static("from_file",
                  [](const nb::bytes& path, const VocabularyOptions& options, Location location) {
                    return Made([&, name = StringOf(path)] {
                      return Vocabulary::FromFile(name, options, location);
                    });
                  })
      .def_static("attach",
                  [](const SharedName& shared, Location location) {
                    return Made([&] { return Vocabulary::Attach(shared, location); });
                  })
      .def_static("load", &Load)
      .def("save", &Save)
      .def("lookup", Traced(&Vocabulary::Lookup))
      .def("reverse", Traced(&Vocabulary::Reverse))
      .def("id", [](const Vocabulary& self,
                    const nb::bytes& word) { return Check(self.Id(StringOf(word))); })
      .def("contains", [](const Vocabulary& self,
                          const nb::bytes& word) { return self.Contains(StringOf(word)); })
      .def("size", &Vocabulary::size);
}

}  // namespace

void BindResources(nb::module_& module) {
  BindRuntime(module);
  BindVariable(module);
  BindVocabulary(module);
}

}  // namespace headrace::python

#include "data/shared_source.h"

#include "data/plan/conform.h"
#include "data/plan/dataset_state.h"

namespace headrace {
namespace {

// The contents of a dataset that is only declared.
class Unmaterialized : public Source {
 public:
  Unmaterialized(const ResourceHandle& name, Spec spec)
      : error_(ResourceError(name, " is declared but not materialized yet: call materialize with ",
                             "that shared name first")),
        spec_(std::move(spec)) {}

  const Spec& spec() const override { return spec_; }
  std::string Describe() const override { return "not materialized"; }
  StatusOr<int64_t> Length(int64_t /*limit*/) const override { return error_; }
  StatusOr<std::vector<Column>> Read(Indices /*rows*/,
                                     const std::vector<bool>& /*wanted*/) const override {
    return error_;
  }
  StatusOr<State> Save() const override { return error_; }

 private:
  Status error_;
  Spec spec_;
};

}  // namespace

StatusOr<std::vector<Column>> SharedSource::Read(Indices /*rows*/,
                                                 const std::vector<bool>& /*wanted*/) const {
  return ResourceError("a named dataset is read through a snapshot, whose length cannot change");
}

StatusOr<Held> SharedSource::Find(const SharedName& name, const std::optional<Spec>& spec,
                                  Device device, std::shared_ptr<const Source> contents) {
  ResourceMgr& names = ResourceMgr::Process();
  if (!spec) return names.Lookup(name.container, name.name, kType);
  HR_RETURN_IF_ERROR(CheckSpec(*spec));
  return names.LookupOrCreate(name.container, name.name, kType, [&] {
    const ResourceHandle handle = {name.container.empty() ? "localhost" : name.container, name.name,
                                   std::string(kType)};
    if (contents == nullptr) contents = std::make_shared<Unmaterialized>(handle, *spec);
    return std::make_shared<SharedSource>(contents, device);
  });
}

Dataset SharedSource::Attach(const Held& held, std::string_view step, Location location) {
  static const Runtime& lasting = *new Runtime;
  const Runtime::Scope scope(lasting);
  return AddStep("source", {}, {{"name", step}}, location, {held});
}

Dataset SharedDataset(const SharedName& shared, const std::optional<Spec>& spec,
                      Location location) {
  const StatusOr<Held> held = SharedSource::Find(shared, spec, {});
  HR_RETURN_IF_ERROR(At(held.status(), "shared_dataset", location));
  const Spec& actual = static_cast<const Source&>(*held->resource).spec();
  if (spec && !Conformer::Make(actual, *spec)) {
    return At(SpecError(held->handle, " holds ", actual, ", not ", *spec), "shared_dataset",
              location);
  }
  return SharedSource::Attach(*held, "shared_dataset", location);
}

}  // namespace headrace

#include "resources/resource.h"

#include <map>

namespace headrace {
namespace {

std::map<std::string, RestoreFunction>& Restorers() {
  static auto& restorers = *new std::map<std::string, RestoreFunction>;
  return restorers;
}

}  // namespace

RegisterRestore::RegisterRestore(std::string_view kind, RestoreFunction restore) {
  Restorers().emplace(kind, restore);
}

StatusOr<ResourcePtr> Restore(const Resource::State& state) {
  const auto found = Restorers().find(state.kind);
  if (found == Restorers().end()) {
    return DataError("unknown kind of resource ", Quote(state.kind),
                     ": it may come from a newer Headrace");
  }
  return found->second(state.tensors);
}

void Snapshots::Take(const Resource& resource) {
  std::shared_ptr<const Resource> now = resource.Snapshot();
  if (now == nullptr) return;
  for (auto& [owner, contents] : entries_) {
    if (owner == &resource) {
      contents = std::move(now);
      return;
    }
  }
  entries_.emplace_back(&resource, std::move(now));
}

}  // namespace headrace

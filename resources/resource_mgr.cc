#include "resources/resource_mgr.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "resources/fork_safe.h"

namespace headrace {
namespace {

using Names = std::map<std::string, Held, std::less<>>;

std::string ContainerName(std::string_view container) {
  return std::string(container.empty() ? "localhost" : container);
}

ResourceHandle HandleFor(std::string_view container, std::string_view name, std::string_view type) {
  return {ContainerName(container), std::string(name), std::string(type)};
}

uint64_t NextGeneration() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

Status CheckType(const ResourceHandle& wanted, const Resource& found) {
  if (found.type() == wanted.type) return OkStatus();
  return ResourceError("cannot use ", wanted, ": that resource is of type ", found.type());
}

}  // namespace

std::string ToString(const ResourceHandle& handle) {
  return Cat(handle.name.empty() ? Cat("unnamed ", handle.type)
                                 : Cat(handle.type, ' ', Quote(handle.name)),
             " in container ", Quote(handle.container));
}

struct ResourceMgr::Tables {
  const Held* Find(const ResourceHandle& handle) const {
    const auto container = containers.find(handle.container);
    if (container == containers.end()) return nullptr;
    const auto entry = container->second.find(handle.name);
    return entry == container->second.end() ? nullptr : &entry->second;
  }

  void Remember(const Held& held) {
    // Sweeping at each doubling keeps dead entries in proportion to live ones.
    if (known.size() >= sweep_at) {
      absl::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
      sweep_at = std::max<size_t>(2 * known.size(), 64);
    }
    known[held.handle.generation] = held.resource;
  }

  std::map<std::string, Names> containers;
  absl::flat_hash_map<uint64_t, std::weak_ptr<Resource>> known;  // by generation
  size_t sweep_at = 0;
};

ResourceMgr::ResourceMgr() : tables_(std::make_unique<Tables>()) {}
ResourceMgr::~ResourceMgr() = default;

ResourceMgr& ResourceMgr::Process() {
  static ResourceMgr& manager = *new ResourceMgr;
  return manager;
}

Held ResourceMgr::AddPrivate(ResourcePtr resource) {
  Held held = {HandleFor("", "", resource->type())};
  held.resource = std::move(resource);
  held.handle.generation = NextGeneration();
  Bind(held);
  return held;
}

void ResourceMgr::Bind(const Held& held) {
  std::lock_guard lock(RegistryMutex());
  tables_->Remember(held);
}

StatusOr<Held> ResourceMgr::Lookup(std::string_view container, std::string_view name,
                                   std::string_view type) const {
  const ResourceHandle wanted = HandleFor(container, name, type);
  std::lock_guard lock(RegistryMutex());
  const Held* held = tables_->Find(wanted);
  if (held == nullptr) return ResourceError("there is no ", wanted);
  HR_RETURN_IF_ERROR(CheckType(wanted, *held->resource));
  return *held;
}

StatusOr<Held> ResourceMgr::LookupOrCreate(std::string_view container, std::string_view name,
                                           std::string_view type, const Creator& create) {
  if (name.empty()) return SpecError("a shared name cannot be empty");
  Held made = {HandleFor(container, name, type), nullptr};
  std::unique_lock lock(RegistryMutex());
  const Held* held = tables_->Find(made.handle);
  if (held == nullptr) {
    lock.unlock();
    HR_ASSIGN_OR_RETURN(made.resource, create());
    made.handle.generation = NextGeneration();
    lock.lock();
    const auto [entry, inserted] =
        tables_->containers[made.handle.container].emplace(made.handle.name, made);
    if (inserted) tables_->Remember(made);
    held = &entry->second;
  }
  HR_RETURN_IF_ERROR(CheckType(made.handle, *held->resource));
  return *held;
}

StatusOr<ResourcePtr> ResourceMgr::Resolve(const ResourceHandle& handle) const {
  ResourcePtr resource;
  std::lock_guard lock(RegistryMutex());
  if (const auto entry = tables_->known.find(handle.generation); entry != tables_->known.end()) {
    resource = entry->second.lock();
  }
  if (resource != nullptr) {
    HR_RETURN_IF_ERROR(CheckType(handle, *resource));
    return resource;
  }
  if (tables_->Find(handle) != nullptr) {
    return ResourceError("the handle to ", handle,
                         " is stale: that resource was deleted, and another has its name now");
  }
  return ResourceError(handle, " does not exist: it was deleted, or its runtime was closed");
}

Status ResourceMgr::Delete(std::string_view container, std::string_view name) {
  const ResourceHandle wanted = HandleFor(container, name, "resource");
  Names::node_type removed;
  std::lock_guard lock(RegistryMutex());
  if (tables_->Find(wanted) == nullptr) return ResourceError("there is no ", wanted);
  removed = tables_->containers[wanted.container].extract(wanted.name);
  tables_->known.erase(removed.mapped().handle.generation);
  return OkStatus();
}

void ResourceMgr::Reset(std::string_view container) {
  std::map<std::string, Names>::node_type removed;
  std::lock_guard lock(RegistryMutex());
  removed = tables_->containers.extract(ContainerName(container));
}

void ResourceMgr::Clear() {
  std::map<std::string, Names> removed;
  std::lock_guard lock(RegistryMutex());
  removed.swap(tables_->containers);
  tables_->known.clear();
}

}  // namespace headrace

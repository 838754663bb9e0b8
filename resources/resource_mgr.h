// Names and handles for resources.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "resources/resource.h"

namespace headrace {

// What a plan holds in place of a pointer.
struct ResourceHandle {
  std::string container;
  std::string name;  // empty for a private resource
  std::string type;
  // Unique in the process. It tells a resource from a later one of the same name.
  uint64_t generation = 0;
};

// `vocabulary "words" in container "localhost"`
std::string ToString(const ResourceHandle& handle);

// A handle, and a share that keeps its resource alive.
struct Held {
  ResourceHandle handle;
  ResourcePtr resource;
};

// Owns named resources, and knows private ones for as long as someone else holds them. So it
// takes part in no ownership cycle, and a dropped table is freed at once.
//
// An empty container name means "localhost". Every failure is a ResourceError that names the
// resource and its container. Thread-safe; no resource is made or destroyed under its lock.
class ResourceMgr {
 public:
  using Creator = std::function<StatusOr<ResourcePtr>()>;

  ResourceMgr();
  ~ResourceMgr();

  // Holds the names that every runtime and thread of the process shares.
  static ResourceMgr& Process();

  Held AddPrivate(ResourcePtr resource);
  // Makes a handle from another manager resolve here, to the same object, while it is held.
  void Bind(const Held& held);

  StatusOr<Held> Lookup(std::string_view container, std::string_view name,
                        std::string_view type) const;
  // Threads that race may each call `create`; one result is kept and all get it.
  StatusOr<Held> LookupOrCreate(std::string_view container, std::string_view name,
                                std::string_view type, const Creator& create);

  // Fails if the handle is missing, stale or of another type.
  StatusOr<ResourcePtr> Resolve(const ResourceHandle& handle) const;
  template <typename T>
  StatusOr<std::shared_ptr<T>> Resolve(ResourceHandle handle) const {
    handle.type = T::kType;
    HR_ASSIGN_OR_RETURN(ResourcePtr resource, Resolve(handle));
    return std::static_pointer_cast<T>(std::move(resource));
  }

  // Removes a name and makes its handles stale. Iterators that have resolved them go on.
  Status Delete(std::string_view container, std::string_view name);
  // Forgets a container's names. Its resources become private: they work while they are held.
  void Reset(std::string_view container);
  // Forgets everything.
  void Clear();

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace headrace

// Things with lifetimes that plans refer to: tables, variables, sources of rows, named iterators.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "resources/status.h"
#include "resources/tensor.h"

namespace headrace {

// A resource is ready when it is made, and thread-safe. Each subclass declares
// `static constexpr std::string_view kType`, which type() returns.
class Resource {
 public:
  // Everything that decides what a resource yields. `kind` picks the function that restores it.
  struct State {
    std::string kind;
    std::vector<Tensor> tensors;  // on the host
  };

  virtual ~Resource() = default;

  virtual std::string_view type() const = 0;

  // Plans are fingerprinted and serialized from this, so it is equal for equal contents in any
  // process, and shares memory where it can. A resource that reads files gives their absolute
  // names, sizes and times in place of their contents, and fails if they have changed.
  virtual StatusOr<State> Save() const = 0;

  // For a resource whose contents can be replaced: the present contents, which never change.
  // Null for any other.
  virtual std::shared_ptr<const Resource> Snapshot() const { return nullptr; }

  // The user's line that made it, where that is recorded.
  Location location() const { return location_; }
  void set_location(Location location) { location_ = location; }  // before it is shared

 private:
  Location location_;
};

using ResourcePtr = std::shared_ptr<Resource>;

// Makes a resource from what Save gave. The tensors may come from a damaged file: check them.
using RestoreFunction = StatusOr<ResourcePtr> (*)(const std::vector<Tensor>& tensors);

// Define one at namespace scope for each kind of saved state.
struct RegisterRestore {
  RegisterRestore(std::string_view kind, RestoreFunction restore);
};

StatusOr<ResourcePtr> Restore(const Resource::State& state);

// The contents that replaceable resources had when a pass began.
class Snapshots {
 public:
  // Records, or records again, what `resource` holds now.
  void Take(const Resource& resource);
  // What was recorded for `resource`, or `resource` itself if nothing was.
  const Resource& Of(const Resource& resource) const {
    for (const auto& [owner, contents] : entries_) {
      if (owner == &resource) return *contents;
    }
    return resource;
  }

 private:
  absl::InlinedVector<std::pair<const Resource*, std::shared_ptr<const Resource>>, 2> entries_;
};

}  // namespace headrace

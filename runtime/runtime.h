// The owner of functions and unnamed resources.
#pragma once

#include <memory>
#include <string>

#include "resources/resource_mgr.h"

namespace headrace {

class FunctionLibraryRuntime;

// One FunctionLibraryRuntime and one ResourceMgr. Copies, and moves too, share them. Thread-safe.
class Runtime {
 public:
  // While a Scope lives, what this thread makes belongs to its runtime. Leaving does not close it.
  class Scope {
   public:
    explicit Scope(const Runtime& runtime) { SetCurrent(&runtime, previous_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    std::shared_ptr<void> previous_;
  };

  Runtime();
  Runtime(const Runtime&) = default;
  Runtime& operator=(const Runtime&) = default;

  // The innermost Scope's runtime on this thread, or the default one.
  static Runtime Current();

  FunctionLibraryRuntime& functions() const;
  ResourceMgr& resources() const;

  // From now on its unnamed datasets and iterators give a ResourceError. Named ones go on.
  void Close() const;
  // That error, once closed.
  Status status() const;

  bool operator==(const Runtime&) const = default;

 private:
  struct State;

  explicit Runtime(std::shared_ptr<State> state) : state_(std::move(state)) {}
  static void SetCurrent(const Runtime* runtime, std::shared_ptr<void>& previous);

  std::shared_ptr<State> state_;
};

// Where a resource goes: under a name that the whole process shares, or, with none, nowhere.
struct SharedName {
  std::string name;
  std::string container;
};

// Gives a new resource a handle: a private one in the current runtime, or a shared name. If the
// name is taken, the resource that has it is returned instead, for the caller to compare.
StatusOr<Held> AddResource(ResourcePtr resource, const SharedName& shared = {});

// Forgets a container's shared names. Objects that are still held keep working.
void Reset(const std::string& container = "");

}  // namespace headrace

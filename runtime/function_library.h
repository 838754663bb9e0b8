// Compiling functions.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "resources/resource_mgr.h"
#include "runtime/attrs.h"
#include "runtime/executable.h"

namespace headrace {

// Compiles functions against one ResourceMgr. Thread-safe.
class FunctionLibraryRuntime {
 public:
  explicit FunctionLibraryRuntime(ResourceMgr& resources) : resources_(resources) {}

  // Checks `def`, which may come from a file, resolves its handles and binds its kernels. Equal
  // functions share one Executable while it is in use.
  StatusOr<std::shared_ptr<const Executable>> Instantiate(const proto::FunctionDef& def);

  // Resolves the handles of `node` itself. A named handle that this runtime has not bound is looked
  // up among the process's names. An error names the line that captured the handle.
  StatusOr<std::vector<Held>> Resolve(const proto::NodeDef& node) const;
  // Those of its nested functions too.
  StatusOr<std::vector<Held>> ResolveAll(const proto::NodeDef& node) const;

  // Lets functions here use an unnamed resource that was made in any runtime.
  void Admit(const Held& held);

 private:
  StatusOr<std::shared_ptr<const Executable>> Compile(const proto::FunctionDef& def);

  ResourceMgr& resources_;
  std::map<std::string, std::weak_ptr<const Executable>> compiled_;  // by digest
  size_t sweep_at_ = 0;
};

}  // namespace headrace

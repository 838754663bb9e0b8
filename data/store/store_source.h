// The rows of a store.
#pragma once

#include <memory>
#include <string>

#include "data/source.h"

namespace headrace::store {

class StoreFile;

// These may throw AllocationError.
StatusOr<SourcePtr> MakeSource(std::shared_ptr<const StoreFile> file);
StatusOr<SourcePtr> OpenSource(const std::string& path);

}  // namespace headrace::store

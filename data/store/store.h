// Stores: materialized datasets, each in one file. docs/store-format.md gives the layout.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "data/dataset.h"

namespace headrace {

// The rows of the store at `path`. Opening reads only the footer; each part of the data is checked
// when it is first read. The dataset keeps working if the store is rebuilt or deleted.
Dataset Open(const std::string& path, Location location = Location::Here());

struct StoreInfo {
  int64_t rows = 0;
  Spec spec;
  int64_t bytes = 0;  // of the file
  int format_version = 0;
  std::string fingerprint;  // of the plan that made it, as given in StoreRequest
  std::string plan;         // as text
};

// Reads only the footer.
StatusOr<StoreInfo> InspectStore(const std::string& path);

// Checks every byte and every row. `progress` is called now and then; returning false cancels.
Status VerifyStore(const std::string& path,
                   const std::function<bool(const Progress&)>& progress = nullptr);

// Whether `path` is a file that is marked as a store, sound or not.
bool IsStore(const std::string& path);

}  // namespace headrace

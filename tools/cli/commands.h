// The subcommands of `headrace`. Each prints its result on standard output. A SpecError means bad
// usage, and any other error bad data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "resources/status.h"
#include "tools/cli/input.h"

namespace headrace::cli {

struct MaterializeArguments {
  InputArguments input;
  std::string store;
  bool split = false;
  std::optional<std::string> vocabulary;  // a file
  std::optional<std::string> default_word;
  int64_t oov_buckets = 0;
};

Status RunDemo(int64_t lines);
Status RunMaterialize(const MaterializeArguments& arguments);
Status RunInfo(const InputArguments& arguments);
Status RunGet(const InputArguments& arguments, const std::vector<int64_t>& indices);
Status RunVerify(const std::string& store);

}  // namespace headrace::cli

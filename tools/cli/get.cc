// headrace get: elements as JSON lines.
#include <iostream>

#include "data/dataset.h"
#include "tools/cli/commands.h"
#include "tools/cli/json.h"

namespace headrace::cli {

Status RunGet(const InputArguments& arguments, const std::vector<int64_t>& indices) {
  HR_ASSIGN_OR_RETURN(const Input input, Input::Find(arguments));
  const Dataset rows = input.Read();
  for (const int64_t index : indices) {
    HR_ASSIGN_OR_RETURN(const Element element, rows.Get(index));
    HR_RETURN_IF_ERROR(WriteJson(element, std::cout));
    std::cout << '\n';
  }
  return OkStatus();
}

}  // namespace headrace::cli

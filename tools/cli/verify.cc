// headrace verify: checks every byte of a store.
#include <functional>
#include <iostream>

#include "data/store/store.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace headrace::cli {

Status RunVerify(const std::string& store) {
  HR_ASSIGN_OR_RETURN(const StoreInfo info, InspectStore(store));
  {
    ProgressLine progress("verifying");
    HR_RETURN_IF_ERROR(VerifyStore(store, std::ref(progress)));
  }
  std::cout << Cat("ok ", store, ": ", Counted(info.rows, "row"), ", ", Bytes(info.bytes), '\n');
  return OkStatus();
}

}  // namespace headrace::cli

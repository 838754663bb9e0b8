// Lets the host program stop a blocking call, as Python does on Ctrl-C.
#pragma once

#include "resources/status.h"

namespace headrace {

// `interrupted` is called on whichever thread polls, at most every 20 ms on each.
void SetInterruptHook(bool (*interrupted)());

// CancelledError if the hook says so. Any loop that can run for 0.1 s polls this. Cheap.
Status CheckInterrupt();

}  // namespace headrace

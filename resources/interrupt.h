// Lets the host program stop a blocking call, as Python does on Ctrl-C.
#pragma once

#include <atomic>

#include "resources/status.h"

namespace headrace {

// `interrupted` is called on whichever thread polls, at most every 20 ms on each.
void SetInterruptHook(bool (*interrupted)());

// While one lives, `flag` also interrupts this thread. They nest.
class CancelScope {
 public:
  explicit CancelScope(const std::atomic<bool>& flag);
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

  static bool Cancelled();

 private:
  const std::atomic<bool>& flag_;
  const CancelScope* outer_;
};

// CancelledError if the hook or a CancelScope says so. Any loop that can run for 0.1 s polls this.
// Cheap.
Status CheckInterrupt();

}  // namespace headrace

#include "resources/interrupt.h"

#include <atomic>
#include <chrono>

namespace headrace {
namespace {

std::atomic<bool (*)()> hook = nullptr;

}  // namespace

void SetInterruptHook(bool (*interrupted)()) { hook = interrupted; }

Status CheckInterrupt() {
  using Clock = std::chrono::steady_clock;
  bool (*interrupted)() = hook;
  if (interrupted == nullptr) return OkStatus();
  thread_local Clock::time_point due;
  const Clock::time_point now = Clock::now();
  if (now < due) return OkStatus();
  due = now + std::chrono::milliseconds(20);
  return interrupted() ? CancelledError("interrupted") : OkStatus();
}

}  // namespace headrace

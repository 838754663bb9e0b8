#include "resources/interrupt.h"

#include <atomic>
#include <chrono>

namespace headrace {
namespace {

std::atomic<bool (*)()> hook = nullptr;
thread_local const CancelScope* innermost = nullptr;

}  // namespace

void SetInterruptHook(bool (*interrupted)()) { hook = interrupted; }

CancelScope::CancelScope(const std::atomic<bool>& flag) : flag_(flag), outer_(innermost) {
  innermost = this;
}

CancelScope::~CancelScope() { innermost = outer_; }

bool CancelScope::Cancelled() {
  for (const CancelScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->flag_) return true;
  }
  return false;
}

Status CheckInterrupt() {
  if (CancelScope::Cancelled()) return CancelledError("cancelled");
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

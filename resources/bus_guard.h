// Survives the SIGBUS that reading a mapped file raises once the file has been cut short.
#pragma once

#include <string_view>

namespace headrace {

// While a guard lives, a fault in its mapping replaces the rest of the mapping with zeros. Any
// other SIGBUS goes to the handler that the process had before its first guard. Thread-safe.
class BusGuard {
 public:
  struct Slot;

  // `mapping` is page-aligned or empty, and outlives the guard.
  explicit BusGuard(std::string_view mapping);
  BusGuard(const BusGuard&) = delete;
  BusGuard& operator=(const BusGuard&) = delete;
  ~BusGuard();

  bool faulted() const;

 private:
  Slot* slot_;
};

}  // namespace headrace

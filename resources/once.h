// A value that is computed when first needed.
#pragma once

#include <atomic>
#include <utility>

namespace headrace {

// Threads that race may each compute it, and the first to offer wins. Nobody holds a lock while
// computing, so the work may wait for the GIL, fail, or be cut short by a fork.
template <typename T>
class Once {
 public:
  Once() = default;
  Once(const Once&) = delete;
  Once& operator=(const Once&) = delete;
  ~Once() { delete value_.load(); }

  bool ready() const { return value_.load(std::memory_order_acquire) != nullptr; }
  const T& value() const { return *value_.load(std::memory_order_acquire); }

  const T& Offer(T candidate) {
    T* fresh = new T(std::move(candidate));
    T* none = nullptr;
    if (!value_.compare_exchange_strong(none, fresh)) delete fresh;
    return value();
  }

 private:
  std::atomic<T*> value_ = nullptr;
};

}  // namespace headrace

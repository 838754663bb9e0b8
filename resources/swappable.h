// A shared_ptr that many threads read and one sometimes replaces.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "resources/fork_safe.h"

namespace headrace {

// Readers on different threads write to different cache lines, reference counts included, so they
// scale. Once any thread has seen a new value, no thread sees the old one.
template <typename T>
class Swappable {
 public:
  explicit Swappable(std::shared_ptr<const T> value) { Set(std::move(value)); }

  std::shared_ptr<const T> Get() const {
    static std::atomic<unsigned> threads = 0;
    thread_local const unsigned thread = threads++;
    std::lock_guard lock(ReaderStripes()[thread % kSlots].mutex);
    return slots_[thread % kSlots];
  }

  void Set(std::shared_ptr<const T> value) {
    std::array<std::shared_ptr<const T>, kSlots> values;
    for (auto& alias : values) alias = {std::make_shared<Share>(Share{value}), value.get()};
    for (Stripe& stripe : ReaderStripes()) stripe.mutex.lock();
    slots_.swap(values);
    for (Stripe& stripe : ReaderStripes()) stripe.mutex.unlock();
  }

 private:
  static constexpr size_t kSlots = std::tuple_size_v<Stripes>;

  struct alignas(64) Share {
    std::shared_ptr<const T> value;
  };

  std::array<std::shared_ptr<const T>, kSlots> slots_;
};

}  // namespace headrace

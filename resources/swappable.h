// A shared_ptr that many threads read and one sometimes replaces.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace headrace {

// Readers on different threads touch different cache lines, reference counts included, so they
// scale. Once any thread has seen a new value, no thread sees the old one.
template <typename T>
class Swappable {
 public:
  explicit Swappable(std::shared_ptr<const T> value) { Set(std::move(value)); }

  std::shared_ptr<const T> Get() const {
    static std::atomic<unsigned> threads = 0;
    thread_local const unsigned thread = threads++;
    Slot& slot = slots_[thread % kSlots];
    std::lock_guard lock(slot.mutex);
    return slot.value;
  }

  void Set(std::shared_ptr<const T> value) {
    std::array<std::shared_ptr<const T>, kSlots> values;
    for (auto& alias : values) alias = {std::make_shared<Share>(Share{value}), value.get()};
    for (Slot& slot : slots_) slot.mutex.lock();
    for (size_t i = 0; i < kSlots; ++i) slots_[i].value.swap(values[i]);
    for (Slot& slot : slots_) slot.mutex.unlock();
  }

 private:
  static constexpr size_t kSlots = 16;

  struct alignas(64) Share {
    std::shared_ptr<const T> value;
  };
  struct alignas(64) Slot {
    std::mutex mutex;
    std::shared_ptr<const T> value;
  };

  mutable std::array<Slot, kSlots> slots_;
};

}  // namespace headrace

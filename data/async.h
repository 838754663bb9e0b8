// Lookups and materializations that run in the background.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "data/dataset.h"
#include "resources/interrupt.h"

namespace headrace {

// A result on its way. Destroying it cancels the work and waits for it to stop. For one thread,
// except Cancel.
template <typename T>
class Pending {
 public:
  // Fails with a SpecError.
  Pending() = default;
  // Runs `work` on a thread of its own, where Cancel makes CheckInterrupt fail.
  template <typename Work>
  explicit Pending(Work work)
      : cancelled_(std::make_shared<std::atomic<bool>>(false)),
        result_(std::async(std::launch::async,
                           [work = std::move(work), flag = cancelled_,
                            runtime = Runtime::Current()]() -> T {
                             const Runtime::Scope scope(runtime);
                             const CancelScope cancel(*flag);
                             if (*flag) return CancelledError("cancelled");
                             return work();
                           })
                    .share()) {}
  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending other) noexcept {
    std::swap(cancelled_, other.cancelled_);
    std::swap(result_, other.result_);
    return *this;
  }
  ~Pending() { Cancel(); }

  bool ready() const {
    return !result_.valid() ||
           result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  // The result is a CancelledError unless the work had already finished.
  void Cancel() const {
    if (cancelled_) *cancelled_ = true;
  }
  T Wait() const {
    if (!result_.valid()) return SpecError("this Pending is empty: default-made or moved from");
    return result_.get();
  }

 private:
  std::shared_ptr<std::atomic<bool>> cancelled_;
  std::shared_future<T> result_;
};

Pending<StatusOr<Element>> GetAsync(const Dataset& dataset, int64_t index);
Pending<StatusOr<Columns>> GatherAsync(const Dataset& dataset, std::vector<int64_t> indices);

// Cancelling leaves the store and the shared name as they were.
Pending<Dataset> MaterializeAsync(const Dataset& dataset, MaterializeOptions options = {},
                                  Location location = Location::Here());

}  // namespace headrace

#include "runtime/window.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "resources/interrupt.h"
#include "runtime/morsel_sizer.h"
#include "runtime/workers.h"

namespace headrace {
namespace {

using Clock = std::chrono::steady_clock;

// Per thread. Small morsels: enough to keep working while the thread with the head is descheduled.
constexpr double kWindowMorsels = 16;
constexpr double kWindowBytes = 4 << 20;
// Large ones: two for each thread, unless that passes this.
constexpr double kMostWindowBytes = 32 << 20;
constexpr auto kLongestSleep = std::chrono::milliseconds(20);

Outcome RunTask(const Task& task) {
  StatusOr<Outcome> outcome = CatchAllocation([&]() -> StatusOr<Outcome> { return task(); });
  return outcome.ok() ? *std::move(outcome) : Outcome{{}, outcome.status()};
}

}  // namespace

Outcome RunUntilError(int64_t rows, const RowRange& compute) {
  StatusOr<Block> whole = compute(0, rows);
  if (whole.ok()) return {*std::move(whole)};
  if (CancelledError.Is(whole.status())) return {{}, whole.status()};
  Status error = whole.status();
  int64_t good = 0;
  for (int64_t suspects = rows; suspects > 1;) {
    const int64_t half = suspects / 2;
    const Status status = compute(good, half).status();
    if (CancelledError.Is(status)) return {{}, status};
    if (status.ok()) good += half;
    suspects = status.ok() ? suspects - half : half;
  }
  if (rows > 1) {
    if (const Status alone = compute(good, 1).status(); !alone.ok()) error = alone;
  }
  if (good == 0 || CancelledError.Is(error)) return {{}, error};
  StatusOr<Block> before = compute(0, good);
  return before.ok() ? Outcome{*std::move(before), error} : Outcome{{}, before.status()};
}

class Window::Shared : public std::enable_shared_from_this<Shared> {
 public:
  Shared(std::unique_ptr<Stream> stream, const Schedule& schedule)
      : schedule_(schedule),
        threads_(schedule.on_demand ? 0 : UsableThreads(schedule.threads)),
        stream_(std::move(stream)) {}

  // The next outcome, which is empty if there is nothing yet; or nothing at the end. The only error
  // is an interrupt of this thread.
  StatusOr<std::optional<Outcome>> Take(int64_t most) {
    std::unique_lock lock(mutex_);
    if (!HeadReady()) {
      if (slots_.empty() && ended_) return std::nullopt;
      if (!slots_.empty() && slots_.front().task) {
        HR_RETURN_IF_ERROR(Work([&] { return Run(slots_.front(), 0, lock); }));
      } else if (CanClaim() && running_ < std::max(threads_, 1)) {
        HR_RETURN_IF_ERROR(Work([&] { return Claim(most, lock); }));
      } else {
        sleeping_ = true;
        changed_.wait_for(lock, kLongestSleep, [&] { return HeadReady() || running_ == 0; });
        sleeping_ = false;
      }
      if (!HeadReady()) return Outcome();
    }
    Slot head = std::move(slots_.front());
    slots_.pop_front();
    bytes_ -= head.bytes;
    StartPumps();
    return std::move(head.outcome);
  }

  void Close() {
    std::unique_lock lock(mutex_);
    closed_ = ended_ = sleeping_ = true;
    changed_.wait(lock, [&] { return running_ == 0; });
    const std::deque<Slot> slots = std::move(slots_);
    const std::unique_ptr<Stream> stream = std::move(stream_);
    lock.unlock();
  }

 private:
  struct Slot {
    std::optional<Outcome> outcome;  // once it is done
    int64_t bytes = 0;               // until then, a guess
    Task task;  // while nobody is running it: after an interrupt, the consumer will
  };

  bool HeadReady() const { return !slots_.empty() && slots_.front().outcome.has_value(); }
  bool CanClaim() const { return !ended_ && !claiming_ && Fill() < 1; }

  // 1 or more when full. Two morsels always fit, however large.
  double Fill() const {
    const auto morsels = static_cast<double>(slots_.size());
    const double threads = std::max(threads_, 1);
    const double bytes = static_cast<double>(bytes_) / threads;
    return std::max({morsels / threads / kWindowMorsels,
                     std::min(bytes / kWindowBytes, morsels / threads / 2),
                     std::min(bytes / kMostWindowBytes, morsels / 2)});
  }

  void StartPumps() {
    filling_ = filling_ ? Fill() < 1 : Fill() <= 0.5;
    if (!filling_ || !CanClaim()) return;
    // A consumer that is running a morsel takes one core of the budget.
    for (; pumps_ + running_ - pumping_ < threads_; ++pumps_) {
      RunInBackground(threads_, [self = shared_from_this()] { return self->Pump(); });
    }
  }

  bool Pump() {
    std::unique_lock lock(mutex_);
    if (!CanClaim() || running_ >= threads_) {
      --pumps_;
      return false;
    }
    ++pumping_;
    Work([&] { return Claim(0, lock); }).IgnoreError();  // only closing interrupts a worker
    --pumping_;
    return true;
  }

  template <typename Body>
  Status Work(const Body& body) {
    const CancelScope scope(closed_);
    ++running_;
    Status interrupt = body();
    --running_;
    if (sleeping_ && (HeadReady() || running_ == 0)) changed_.notify_one();
    return interrupt;
  }

  // Gets the stream's next task and runs it.
  Status Claim(int64_t demanded, std::unique_lock<std::mutex>& lock) {
    const int64_t rows = schedule_.on_demand ? std::min(demanded, MorselSizer::kMostRows)
                                             : schedule_.block_rows.value_or(sizer_.rows());
    claiming_ = true;
    lock.unlock();
    StatusOr<std::optional<Task>> claim = CatchAllocation([&] { return stream_->Next(rows); });
    const bool interrupted = CancelledError.Is(claim.status());
    const bool ends = !interrupted && (!claim.ok() || !claim->has_value());
    if (ends) stream_.reset();  // which stops the windows inside it
    lock.lock();
    claiming_ = false;
    if (interrupted) return claim.status();
    if (!claim.ok()) slots_.push_back({Outcome{{}, claim.status()}});
    ended_ |= ends;
    if (ends || !**claim) return OkStatus();
    bytes_ += morsel_bytes_;
    return Run(slots_.emplace_back(Slot{std::nullopt, morsel_bytes_, std::move(**claim)}), rows,
               lock);
  }

  // `rows` is what the slot's task was asked for, or 0 if it is being run again.
  Status Run(Slot& slot, int64_t rows, std::unique_lock<std::mutex>& lock) {
    Task task = std::exchange(slot.task, nullptr);
    StartPumps();
    lock.unlock();
    const Clock::time_point start = Clock::now();
    Outcome outcome = RunTask(task);
    const Clock::duration elapsed = Clock::now() - start;
    const int64_t bytes = outcome.block.bytes();
    if (!CancelledError.Is(outcome.status)) task = nullptr;
    lock.lock();
    if (task) {
      slot.task = std::move(task);
      return outcome.status;
    }
    if (!outcome.status.ok()) ended_ = true;
    if (rows > 0 && !schedule_.on_demand && !schedule_.block_rows) {
      sizer_.Record(rows, outcome.worked > 0 ? outcome.worked : outcome.block.rows, elapsed, bytes);
    }
    bytes_ += bytes - slot.bytes;
    morsel_bytes_ = bytes;
    slot = {std::move(outcome), bytes};
    // Morsels that a filter emptied take no room, or a choosy one would stop the prefetching.
    while (HeadReady() && slots_.front().outcome->block.rows == 0 &&
           slots_.front().outcome->status.ok()) {
      bytes_ -= slots_.front().bytes;
      slots_.pop_front();
    }
    return OkStatus();
  }

  const Schedule schedule_;
  const int threads_;
  std::unique_ptr<Stream> stream_;  // used by whoever set `claiming_`

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;  // references to its slots survive changes at either end
  int64_t bytes_ = 0;
  int64_t morsel_bytes_ = 0;
  MorselSizer sizer_;
  int pumps_ = 0;    // enqueued or running
  int pumping_ = 0;  // pumps inside a morsel
  int running_ = 0;  // threads inside a morsel, the consumer included
  bool claiming_ = false;
  bool filling_ = true;
  bool sleeping_ = false;
  bool ended_ = false;
  std::atomic<bool> closed_ = false;
};

Window::Window(std::unique_ptr<Stream> stream, const Schedule& schedule)
    : shared_(std::make_shared<Shared>(std::move(stream), schedule)) {}

Window::~Window() { shared_->Close(); }

StatusOr<std::optional<Block>> Window::Next(int64_t most) {
  if (taken_ == head_.block.rows) {
    HR_RETURN_IF_ERROR(head_.status);
    HR_ASSIGN_OR_RETURN(std::optional<Outcome> outcome, shared_->Take(most));
    if (!outcome) return std::nullopt;
    head_ = *std::move(outcome);
    taken_ = 0;
  }
  const int64_t first = taken_;
  const int64_t count = std::min(most, head_.block.rows - first);
  if (count == head_.block.rows) return std::exchange(head_.block, {});
  taken_ += count;
  return head_.block.Slice(first, count);
}

}  // namespace headrace

// The scheduler: runs a stream's tasks in parallel and delivers their rows in order.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "resources/status.h"
#include "runtime/block.h"

namespace headrace {

// Good rows, and the error that follows them, if any.
struct Outcome {
  Block block;
  Status status;
  int64_t worked = 0;  // rows that the task began with, if not those of the block
};

// A morsel of work. It runs on any thread, beside others, and again if it was interrupted.
// It may outlive its stream. It may throw AllocationError.
using Task = std::function<Outcome()>;

// The serial part of a pass: it decides what comes next, and leaves the heavy work to tasks.
class Stream {
 public:
  virtual ~Stream() = default;

  // A task that yields about `rows` rows, or nothing at the end. An empty task means "nothing yet,
  // ask again", so that no call runs long. Never called concurrently, nor after the end or an
  // error.
  // After a CancelledError, though, it must be able to go on.
  virtual StatusOr<std::optional<Task>> Next(int64_t rows) = 0;
};

// Computes rows [first, first + count) of some work. If that fails, finds the first row that fails
// alone, so that the rows delivered and the error do not depend on the size of the block.
using RowRange = std::function<StatusOr<Block>(int64_t first, int64_t count)>;
Outcome RunUntilError(int64_t rows, const RowRange& compute);

struct Schedule {
  int threads = 0;
  std::optional<int64_t> block_rows;
  // Computes no row before it is asked for.
  bool on_demand = false;
};

// An ordered window over a stream. Pump tasks claim the next morsel while the window, which is
// bounded in bytes, has room, and start again when it is half empty. Next takes the head if it is
// ready, else runs a morsel itself, else sleeps. Nobody waits for work that has not started, so
// windows nest, and zero threads is correct too.
class Window {
 public:
  Window(std::unique_ptr<Stream> stream, const Schedule& schedule);
  // Cancels running morsels and waits for them, and destroys the stream and all rows on this
  // thread.
  ~Window();

  // Up to `most` rows, or nothing at the end. No rows mean "nothing yet": it returns within about
  // 20 ms or one morsel, so that the caller can poll. An error is final, unless it is an interrupt.
  // One caller at a time.
  StatusOr<std::optional<Block>> Next(int64_t most = INT64_MAX);

 private:
  class Shared;

  std::shared_ptr<Shared> shared_;  // pumps that have not started yet hold it too
  Outcome head_;
  int64_t taken_ = 0;  // rows of `head_`
};

}  // namespace headrace

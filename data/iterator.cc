#include "data/iterator.h"

#include <mutex>

#include "data/plan/dataset_state.h"
#include "data/plan/plan_fingerprint.h"
#include "data/plan/reader.h"
#include "resources/interrupt.h"
#include "runtime/workers.h"

namespace headrace {
namespace {

constexpr int kMaxThreads = 1024;

// A pass, and how far it has been delivered.
struct Position {
  Position(BoundPlan plan, int64_t epoch, const Schedule& schedule)
      : reader(std::move(plan), epoch, schedule, true) {}

  Element TakeRow() {
    std::vector<Tensor> leaves;
    leaves.reserve(block.columns.size());
    for (const Column& column : block.columns) leaves.push_back(column.Row(row));
    ++delivered;
    if (++row == block.rows) Drop();
    return {reader.plan().root().spec().structure(), std::move(leaves)};
  }
  void Drop() {
    block = {};
    row = 0;
  }

  Reader reader;
  std::string fingerprint;  // of a named iterator's plan
  Block block;
  int64_t row = 0;
  int64_t delivered = 0;
  Status error;
};

Status NoIterator() { return SpecError("this Iterator is empty: default-made or moved from"); }

}  // namespace

class Iterator::State : public Resource {
 public:
  static constexpr std::string_view kType = "iterator";

  State(Spec spec, const Schedule& schedule, bool named, Location location)
      : spec_(std::move(spec)),
        schedule_(schedule),
        named_(named),
        runtime_(named ? Runtime() : Runtime::Current()) {
    set_location(location);
  }
  ~State() override {
    // Its workers, and whatever they had locked, are in the parent.
    if (Inherited()) std::ignore = position_.release();
  }

  std::string_view type() const override { return kType; }
  StatusOr<Resource::State> Save() const override {
    return SpecError("an iterator cannot be part of a plan");
  }

  const Spec& spec() const { return spec_; }

  // Builds the new pass aside and swaps it in.
  Status Start(const Dataset& dataset, std::string fingerprint) {
    HR_RETURN_IF_ERROR(CheckProcess());
    HR_ASSIGN_OR_RETURN(Dataset::State * state, dataset.state());
    HR_ASSIGN_OR_RETURN(
        BoundPlan plan,
        BoundPlan::Bind(*state->plan(), named_ ? std::optional(runtime_) : std::nullopt));
    if (!named_) HR_RETURN_IF_ERROR(plan.CloseWith(runtime_, {"iterator", location()}));
    HR_ASSIGN_OR_RETURN(const int64_t epoch, state->NextEpoch());
    auto position = std::make_unique<Position>(std::move(plan), epoch, schedule_);
    position->fingerprint = std::move(fingerprint);
    std::lock_guard lock(mutex_);
    position_.swap(position);
    return OkStatus();
  }

  Status Restart(const Dataset& dataset) {
    HR_ASSIGN_OR_RETURN(const StepPtr plan, PlanOf(dataset));
    if (plan->spec() != spec_) {
      return SpecError("the iterator made at ", location(), " yields ", spec_, ", but ",
                       plan->culprit(), " gives ", plan->spec());
    }
    HR_ASSIGN_OR_RETURN(std::string fingerprint,
                        named_ ? Fingerprint(*plan, Scrutiny::kIdentity) : std::string());
    return Start(dataset, std::move(fingerprint));
  }

  StatusOr<bool> Runs(const std::string& fingerprint) {
    HR_RETURN_IF_ERROR(CheckProcess());
    std::lock_guard lock(mutex_);
    return position_->fingerprint == fingerprint;
  }

  StatusOr<std::optional<Element>> Next() {
    HR_RETURN_IF_ERROR(CheckProcess());
    while (true) {
      // Neither waiting for the lock nor holding it lasts long, so every thread gets to poll.
      // ThreadSanitizer knows timed locks on the system clock only.
      std::unique_lock lock(mutex_, std::try_to_lock);
      if (lock ||
          lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20))) {
        Position& at = *position_;
        HR_RETURN_IF_ERROR(at.error);
        HR_RETURN_IF_ERROR(at.reader.plan().CheckOpen());
        if (at.block.rows == 0) {
          StatusOr<std::optional<Block>> block = at.reader.Next();
          if (!CancelledError.Is(block.status())) at.error = block.status();
          HR_RETURN_IF_ERROR(block.status());
          if (!block->has_value()) return std::nullopt;
          at.block = **std::move(block);
        }
        if (at.block.rows > 0) return at.TakeRow();
        lock.unlock();
      }
      HR_RETURN_IF_ERROR(CheckInterrupt());
    }
  }

  std::optional<Element> TryNext() {
    if (Inherited()) return std::nullopt;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || position_->block.rows == 0 || !position_->reader.plan().CheckOpen().ok()) {
      return std::nullopt;
    }
    return position_->TakeRow();
  }

  Status Refresh() {
    HR_RETURN_IF_ERROR(CheckProcess());
    std::lock_guard lock(mutex_);
    HR_RETURN_IF_ERROR(position_->reader.plan().CheckOpen());
    if (position_->reader.Refresh(position_->delivered)) position_->Drop();
    return OkStatus();
  }

  bool Inherited() const { return forks_ != ForkCount(); }

 private:
  Status CheckProcess() const {
    if (!Inherited()) return OkStatus();
    return ResourceError("the iterator made at ", location(),
                         " was inherited through fork: make a ", "new one from its dataset");
  }

  const Spec spec_;
  const Schedule schedule_;
  const bool named_;
  const Runtime runtime_;  // a named iterator's own
  const int64_t forks_ = ForkCount();
  std::timed_mutex mutex_;
  std::unique_ptr<Position> position_;
};

StatusOr<Iterator> Dataset::MakeIterator(const IteratorOptions& options, Location location) const {
  HR_ASSIGN_OR_RETURN(const StepPtr plan, PlanOf(*this));
  const Schedule schedule = {options.threads.value_or(DefaultThreads()), options.block_rows};
  if (schedule.threads < 0 || schedule.threads > kMaxThreads ||
      options.block_rows.value_or(1) < 1) {
    return At(SpecError("threads must be from 0 to ", kMaxThreads, ", and block_rows positive"),
              "iterator", location);
  }
  const bool named = !options.shared.name.empty();
  HR_ASSIGN_OR_RETURN(const std::string fingerprint,
                      named ? Fingerprint(*plan, Scrutiny::kIdentity) : std::string());
  const auto create = [&]() -> StatusOr<ResourcePtr> {
    auto state = std::make_shared<Iterator::State>(plan->spec(), schedule, named, location);
    HR_RETURN_IF_ERROR(state->Start(*this, fingerprint));
    return state;
  };
  if (!named) {
    HR_ASSIGN_OR_RETURN(const ResourcePtr made, create());
    return Iterator(std::static_pointer_cast<Iterator::State>(made));
  }
  // In a forked child, the parent's iterator of this name can never run.
  if (const StatusOr<Held> old = ResourceMgr::Process().Lookup(
          options.shared.container, options.shared.name, Iterator::State::kType);
      old.ok() && static_cast<Iterator::State&>(*old->resource).Inherited()) {
    ResourceMgr::Process().Delete(options.shared.container, options.shared.name).IgnoreError();
  }
  const StatusOr<Held> held = ResourceMgr::Process().LookupOrCreate(
      options.shared.container, options.shared.name, Iterator::State::kType, create);
  HR_RETURN_IF_ERROR(At(held.status(), "iterator", location));
  auto state = std::static_pointer_cast<Iterator::State>(held->resource);
  HR_ASSIGN_OR_RETURN(const bool same, state->Runs(fingerprint));
  if (!same) {
    return At(ResourceError(held->handle, " was made at ", state->location(), " and runs another ",
                            "plan. Restart it with initialize(ds), or choose another name"),
              "iterator", location);
  }
  return Iterator(std::move(state));
}

StatusOr<Iterator> SharedIterator(const SharedName& shared, Location location) {
  const StatusOr<Held> held =
      ResourceMgr::Process().Lookup(shared.container, shared.name, Iterator::State::kType);
  HR_RETURN_IF_ERROR(At(held.status(), "shared_iterator", location));
  return Iterator(std::static_pointer_cast<Iterator::State>(held->resource));
}

StatusOr<std::optional<Element>> Iterator::Next() const {
  return state_ ? state_->Next() : NoIterator();
}

std::optional<Element> Iterator::TryNext() const {
  return state_ ? state_->TryNext() : std::nullopt;
}

Status Iterator::ForEach(const std::function<void(Element)>& visit) const {
  while (true) {
    HR_ASSIGN_OR_RETURN(std::optional<Element> element, Next());
    if (!element) return OkStatus();
    visit(*std::move(element));
  }
}

Status Iterator::Refresh() const { return state_ ? state_->Refresh() : NoIterator(); }

Status Iterator::Initialize(const Dataset& dataset, Location location) const {
  HR_RETURN_IF_ERROR(dataset.status());
  return At(state_ ? state_->Restart(dataset) : NoIterator(), "initialize", location);
}

Spec Iterator::spec() const { return state_ ? state_->spec() : Spec(); }

}  // namespace headrace

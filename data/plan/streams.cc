#include "data/plan/streams.h"

namespace headrace {
namespace {

class TransformedStream : public Stream {
 public:
  TransformedStream(std::unique_ptr<Stream> input, Transform transform)
      : input_(std::move(input)), transform_(std::make_shared<Transform>(std::move(transform))) {}

  Claim Next(int64_t rows) override {
    HR_ASSIGN_OR_RETURN(std::optional<Task> task, input_->Next(rows));
    if (!task || !*task) return task;
    return [task = *std::move(task), transform = transform_] {
      const Outcome in = task();
      if (in.block.rows == 0) return Outcome{{}, in.status, in.worked};
      Outcome out = RunUntilError(in.block.rows, [&](int64_t first, int64_t count) {
        return count == in.block.rows ? (*transform)(in.block)
                                      : (*transform)(in.block.Slice(first, count));
      });
      out.status.Update(in.status);
      out.worked = in.worked > 0 ? in.worked : in.block.rows;
      return out;
    };
  }

 private:
  std::unique_ptr<Stream> input_;
  std::shared_ptr<const Transform> transform_;  // tasks may outlive this stream
};

class StatefulStream : public Stream {
 public:
  StatefulStream(std::unique_ptr<Stream> input, const Schedule& schedule, Puller next)
      : input_(std::move(input), schedule), next_(std::move(next)) {}

  Claim Next(int64_t rows) override { return next_(input_, rows); }

 private:
  Window input_;
  Puller next_;
};

}  // namespace

std::unique_ptr<Stream> Transformed(std::unique_ptr<Stream> input, Transform transform) {
  return std::make_unique<TransformedStream>(std::move(input), std::move(transform));
}

std::unique_ptr<Stream> Stateful(const Step& input, const Pass& pass, Chance chance, Puller next) {
  return std::make_unique<StatefulStream>(input.Open(pass, chance), pass.schedule, std::move(next));
}

std::unique_ptr<Stream> Resized(const Step& input, const Pass& pass, Chance chance) {
  return Stateful(input, pass, chance, [](Window& in, int64_t rows) -> Claim {
    HR_ASSIGN_OR_RETURN(std::optional<Block> block, in.Next(rows));
    return block ? Ready(*std::move(block)) : std::nullopt;
  });
}

}  // namespace headrace

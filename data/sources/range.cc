#include <algorithm>

#include "data/dataset.h"

namespace headrace {
namespace {

class RangeSource : public Source {
 public:
  static StatusOr<SourcePtr> Make(int64_t count) {
    if (count < 0 || count == kEndless) return SpecError("cannot count to ", count);
    return std::make_shared<RangeSource>(count);
  }

  explicit RangeSource(int64_t count) : count_(count) {}

  const Spec& spec() const override { return spec_; }
  std::string Describe() const override { return Cat(count_); }
  StatusOr<int64_t> Length(int64_t limit) const override { return std::min(count_, limit); }
  StatusOr<State> Save() const override { return State{"range", {Tensor::Scalar(count_)}}; }

  StatusOr<std::vector<Column>> Read(Indices rows, const std::vector<bool>& wanted) const override {
    std::vector<Column> columns(1);
    if (!wanted[0]) return columns;
    columns[0] = Column::Allocate(*spec_, rows.count);
    auto* numbers = columns[0].data<int64_t>();
    for (int64_t i = 0; i < rows.count; ++i) numbers[i] = rows[i];
    return columns;
  }

 private:
  int64_t count_;
  Spec spec_ = TensorSpec{DType::kInt64, {}};
};

const RegisterRestore kRange("range",
                             [](const std::vector<Tensor>& tensors) -> StatusOr<ResourcePtr> {
                               if (tensors.size() != 1 ||
                                   tensors[0].values<int64_t>().size() != 1) {
                                 return DataError("a saved range holds one number");
                               }
                               return RangeSource::Make(tensors[0].values<int64_t>()[0]);
                             });

}  // namespace

Dataset Range(int64_t count, Location location) {
  return FromSource("range", RangeSource::Make(count), location);
}

}  // namespace headrace

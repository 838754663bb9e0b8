// Keeping materialized rows in RAM or on a GPU.

#include <utility>
#include <vector>

#include "data/storage.h"
#include "data/table/encoder.h"
#include "data/table/growing_array.h"
#include "data/table/table.h"
#include "resources/accelerator.h"

namespace headrace {
namespace {

class MemorySink : public ArraySink {
 public:
  explicit MemorySink(size_t leaves) : arrays_(leaves * kArrayKinds) {}

  Status Append(size_t array, std::string_view bytes) override {
    arrays_[array].Append(bytes);
    return OkStatus();
  }

  Chunk Finish(int64_t rows) && {
    Chunk chunk = {rows, std::vector<ColumnArrays>(arrays_.size() / kArrayKinds)};
    for (size_t i = 0; i < arrays_.size(); ++i) {
      chunk.columns[i / kArrayKinds].arrays[i % kArrayKinds] = std::move(arrays_[i]).Finish();
    }
    return chunk;
  }

 private:
  std::vector<GrowingArray> arrays_;
};

// The rows gather in RAM even for a GPU, whose scarcer memory is then allocated once and exactly.
StatusOr<SourcePtr> Keep(const Contents& contents, Device device) {
  const std::vector<TensorSpec>& leaves = contents.spec.leaves();
  MemorySink sink(leaves.size());
  TableEncoder encoder(contents.spec, sink);
  HR_RETURN_IF_ERROR(encoder.Start());
  while (true) {
    HR_ASSIGN_OR_RETURN(const std::optional<Block> block, contents.next());
    if (!block) break;
    HR_RETURN_IF_ERROR(encoder.Append(*block));
  }
  Table table = {.spec = contents.spec, .lineage = contents.lineage, .device = device};
  Chunk& chunk = table.chunks.emplace_back(std::move(sink).Finish(encoder.rows()));
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (IsString(leaves[leaf].dtype)) continue;
    Buffer& values = chunk.columns[leaf].arrays[kValues];
    HR_ASSIGN_OR_RETURN(values, Transfer(values, device));
  }
  return TableSource::Make(std::move(table));
}

}  // namespace

StatusOr<SourcePtr> KeepInMemory(const Contents& contents) { return KeepOnDevice(contents, {}); }

StatusOr<SourcePtr> KeepOnDevice(const Contents& contents, Device device) {
  if (!device.is_host()) HR_RETURN_IF_ERROR(GetAccelerator(device).status());
  return CatchAllocation([&] { return Keep(contents, device); });
}

}  // namespace headrace

#include "data/sources/arrow.h"

#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "data/sources/arrow_column.h"
#include "data/sources/arrow_schema.h"
#include "data/table/table.h"
#include "resources/interrupt.h"

namespace headrace {
namespace {

using arrow_import::Leaf;

// One of Arrow's structs, released when it goes.
template <typename Struct>
struct Owned : Struct {
  Owned() : Struct() {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

Status CheckCall(int code, ArrowArrayStream& stream) {
  if (code == 0) return OkStatus();
  const char* text = stream.get_last_error(&stream);
  return DataError("cannot read the Arrow stream: ",
                   text != nullptr ? text : std::generic_category().message(code));
}

StatusOr<SourcePtr> Import(ArrowArrayStream& stream, const ColumnDefaults& defaults,
                           Location location) {
  Owned<ArrowSchema> schema;
  HR_RETURN_IF_ERROR(CheckCall(stream.get_schema(&stream, &schema), stream));
  HR_ASSIGN_OR_RETURN(const Nest<Leaf> leaves,
                      arrow_import::ParseSchema(schema, defaults, location));
  std::vector<TensorSpec> specs;
  for (const Leaf& leaf : leaves.leaves()) specs.push_back(leaf.spec);
  Table table = {
      .spec = {leaves.structure(), std::move(specs)}, .name = "an Arrow table", .foreign = true};
  HR_RETURN_IF_ERROR(CheckSpec(table.spec));

  for (int64_t rows = 0;;) {
    const auto batch = std::make_shared<Owned<ArrowArray>>();
    HR_RETURN_IF_ERROR(CheckInterrupt());
    HR_RETURN_IF_ERROR(CheckCall(stream.get_next(&stream, batch.get()), stream));
    if (batch->release == nullptr) return TableSource::Make(std::move(table));
    if (batch->length <= 0) continue;
    Chunk& chunk = table.chunks.emplace_back(Chunk{batch->length});
    for (const Leaf& leaf : leaves.leaves()) {
      HR_ASSIGN_OR_RETURN(chunk.columns.emplace_back(),
                          arrow_import::ImportColumn(leaf, batch, rows));
    }
    rows += batch->length;
  }
}

}  // namespace

Dataset FromArrow(ArrowArrayStream* stream, const ColumnDefaults& defaults, Location location) {
  if (stream == nullptr || stream->release == nullptr) {
    return FromSource("from_arrow", SpecError("the Arrow stream has been used up"), location);
  }
  StatusOr<SourcePtr> source = CatchAllocation([&] { return Import(*stream, defaults, location); });
  stream->release(stream);
  return FromSource("from_arrow", std::move(source), location);
}

}  // namespace headrace

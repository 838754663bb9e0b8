#include "data/store/store.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "data/store/format.h"
#include "data/store/store_file.h"
#include "data/store/store_source.h"
#include "resources/interrupt.h"
#include "runtime/block.h"

namespace headrace {
namespace store {
namespace {

// Reading every row checks its offsets, shapes and text, and verifies nearly all parts on the way.
Status Verify(const std::string& path, const std::function<bool(const Progress&)>& progress) {
  HR_ASSIGN_OR_RETURN(const std::shared_ptr<const StoreFile> file, StoreFile::Open(path, path));
  HR_ASSIGN_OR_RETURN(const SourcePtr source, MakeSource(file));
  const int64_t total = file->footer().rows();
  Progress done = {.total = total};
  const auto report = [&] {
    if (progress && !progress(done)) return CancelledError("verifying ", path, " was cancelled");
    return CheckInterrupt();
  };
  constexpr int64_t kBytesPerRead = 4 << 20;
  const std::vector<bool> wanted(source->spec().leaves().size(), true);
  for (int64_t step = 1; done.rows < total;) {
    HR_RETURN_IF_ERROR(report());
    step = std::min(step, total - done.rows);
    Block block = {step};
    HR_ASSIGN_OR_RETURN(block.columns, source->Read(Indices::Range(done.rows, step), wanted));
    done.rows += step;
    done.bytes = std::min(done.bytes + block.bytes(), file->stamp().size);
    step = block.bytes() < kBytesPerRead ? step + std::min(step, total - step) : (step + 1) / 2;
  }
  HR_RETURN_IF_ERROR(file->VerifyAll(report));
  done.bytes = file->stamp().size;
  return report();
}

}  // namespace

}  // namespace store

Dataset Open(const std::string& path, Location location) {
  return FromSource("open", CatchAllocation([&] { return store::OpenSource(path); }), location);
}

StatusOr<StoreInfo> InspectStore(const std::string& path) {
  return CatchAllocation([&]() -> StatusOr<StoreInfo> {
    HR_ASSIGN_OR_RETURN(const auto file, store::StoreFile::Open(path, path));
    HR_ASSIGN_OR_RETURN(Table table, file->MakeTable());
    return StoreInfo{.rows = file->footer().rows(),
                     .spec = std::move(table.spec),
                     .bytes = file->stamp().size,
                     .format_version = store::kVersion,
                     .fingerprint = file->footer().fingerprint(),
                     .plan = file->footer().plan()};
  });
}

Status VerifyStore(const std::string& path, const std::function<bool(const Progress&)>& progress) {
  return CatchAllocation([&] { return store::Verify(path, progress); });
}

bool IsStore(const std::string& path) { return store::StoreFile::IsMarked(path).value_or(false); }

}  // namespace headrace

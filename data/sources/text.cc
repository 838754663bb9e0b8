#include "data/sources/text.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "data/sources/line_index.h"
#include "ops/utf8.h"

namespace headrace {
namespace {

using Line = LineIndex::Line;

constexpr std::string_view kStep = "read_text";
constexpr int64_t kLongestLine = 1 << 30;
// Linux allows a process about 65,000 mappings. Files past these are read without one.
constexpr size_t kMostMappings = 10'000;

// Lines are copied end to end, each with a LF after it. So one call validates them all, and no
// character can be made of the halves of two lines.
class TextSource final : public Source {
 public:
  explicit TextSource(std::vector<FileStamp> files)
      : index_(std::move(files)), mappings_(std::min(index_.files().size(), kMostMappings)) {}

  const Spec& spec() const override { return spec_; }
  StatusOr<int64_t> Length(int64_t limit) const override {
    return CatchAllocation([&] { return index_.Count(limit); });
  }
  std::string DescribeRow(int64_t row) const override { return index_.Describe(row); }
  std::string Describe() const override { return DescribeFiles(index_.files()); }

  StatusOr<State> Save() const override {
    HR_ASSIGN_OR_RETURN(std::vector<Tensor> stamps, SaveStamps(index_.files()));
    return State{std::string(kStep), std::move(stamps)};
  }

  StatusOr<std::vector<Column>> Read(Indices rows, const std::vector<bool>& wanted) const override {
    if (!wanted.front()) return std::vector<Column>(1);
    const Buffer located = Buffer::Of<Line>(rows.count);
    const std::span<Line> lines = located.span<Line>();
    index_.Locate(rows, lines);
    int64_t bytes = 0;
    for (int64_t i = 0; i < rows.count; ++i) {
      const int64_t size = lines[i].end - lines[i].begin;
      if (size > kLongestLine) {
        return DataError(DescribeRow(rows[i]), " is ", size, " bytes long, and the limit is ",
                         kLongestLine, ". Lines end at LF only");
      }
      bytes += size + 1;
    }

    Buffer chars = Buffer::Allocate(bytes);
    const bool is_run = rows.is_range() && rows.count > 1;
    HR_RETURN_IF_ERROR(is_run ? CopyRun(lines, chars.data()) : CopyScattered(lines, chars.data()));

    Buffer values = Buffer::Of<std::string_view>(rows.count);
    auto* views = values.data<std::string_view>();
    const char* next = chars.data();
    for (int64_t i = 0; i < rows.count; ++i) {
      const size_t size = lines[i].end - lines[i].begin;
      views[i] = {next, size - (size > 0 && next[size - 1] == '\r')};
      next += size + 1;
    }
    if (!IsUtf8({chars.data(), next})) {
      const int64_t bad = std::find_if_not(views, views + rows.count, IsUtf8) - views;
      return DataError(DescribeRow(rows[bad]), ": ", DescribeBadUtf8(views[bad]),
                       ". Save the file as UTF-8");
    }
    return std::vector{Column::Dense(*spec_, rows.count, std::move(values), std::move(chars))};
  }

 private:
  // Mapped when first needed. Threads that race each map the file, and one mapping is kept.
  class LazyMapping {
   public:
    StatusOr<const MappedFile*> Get(const FileStamp& stamp) {
      const MappedFile* kept = file_.load(std::memory_order_acquire);
      if (kept != nullptr) return kept;
      HR_ASSIGN_OR_RETURN(std::shared_ptr<const MappedFile> made, MappedFile::Open(stamp));
      if (!file_.compare_exchange_strong(kept, made.get())) return kept;
      owner_ = std::move(made);
      return owner_.get();
    }

   private:
    std::atomic<const MappedFile*> file_ = nullptr;
    std::shared_ptr<const MappedFile> owner_;
  };

  // Consecutive lines are read from their files, so a pass keeps no pages mapped.
  Status CopyRun(std::span<const Line> lines, char* out) const {
    while (!lines.empty()) {
      const Line first = lines.front();
      const auto stop = std::partition_point(
          lines.begin(), lines.end(), [&](const Line& line) { return line.file == first.file; });
      const size_t size = stop[-1].end - first.begin;
      HR_RETURN_IF_ERROR(index_.files()[first.file].Read(first.begin, {out, size}));
      out[size] = '\n';
      out += size + 1;
      lines = {stop, lines.end()};
    }
    return OkStatus();
  }

  Status CopyScattered(std::span<const Line> lines, char* out) const {
    std::vector<const char*> sources(lines.size());  // null where the file is not mapped
    std::vector<const MappedFile*> used;
    const char* mapped = nullptr;
    for (size_t i = 0; i < lines.size(); ++i) {
      const int64_t file = lines[i].file;
      if (file >= mappings_.size()) continue;
      if (i == 0 || file != lines[i - 1].file) {
        HR_ASSIGN_OR_RETURN(used.emplace_back(), mappings_[file].Get(index_.files()[file]));
        mapped = used.back()->bytes().data();
      }
      sources[i] = mapped + lines[i].begin;
    }

    constexpr size_t kAhead = 16;
    for (size_t i = 0; i < lines.size(); ++i) {
      if (const size_t ahead = i + kAhead; ahead < lines.size() && sources[ahead] != nullptr) {
        const int64_t size = lines[ahead].end - lines[ahead].begin;
        for (const int64_t at : {int64_t{0}, size / 2, size})
          __builtin_prefetch(sources[ahead] + at);
      }
      const size_t size = lines[i].end - lines[i].begin;
      if (sources[i] == nullptr) {
        HR_RETURN_IF_ERROR(CopyRun(lines.subspan(i, 1), out));
      } else {
        std::memcpy(out, sources[i], size);
        out[size] = '\n';
      }
      out += size + 1;
    }

    std::sort(used.begin(), used.end(), std::less<>());
    used.erase(std::unique(used.begin(), used.end()), used.end());
    for (const MappedFile* file : used) HR_RETURN_IF_ERROR(file->Check());
    return OkStatus();
  }

  const Spec spec_ = TensorSpec{DType::kStr, {}};
  const LineIndex index_;
  mutable std::vector<LazyMapping> mappings_;
};

StatusOr<SourcePtr> MakeSource(StatusOr<std::vector<FileStamp>> files) {
  HR_RETURN_IF_ERROR(files.status());
  return CatchAllocation(
      [&]() -> StatusOr<SourcePtr> { return std::make_shared<TextSource>(*std::move(files)); });
}

const RegisterRestore kRestore(kStep, [](const std::vector<Tensor>& saved) {
  return StatusOr<ResourcePtr>(MakeSource(RestoreStamps(saved)));
});

}  // namespace

Dataset ReadText(const std::vector<std::string>& paths, Location location) {
  return FromSource(kStep, MakeSource(FindFiles(paths)), location);
}

}  // namespace headrace

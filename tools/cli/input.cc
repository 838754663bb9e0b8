#include "tools/cli/input.h"

#include <algorithm>
#include <string_view>

#include "data/sources/array_files.h"
#include "data/sources/npy.h"
#include "data/sources/raw.h"
#include "data/sources/text.h"
#include "data/store/store.h"

namespace headrace::cli {
namespace {

// Looks at both ends, where nearly every binary format has a zero byte.
bool LooksBinary(std::string_view bytes) {
  const size_t sample = std::min<size_t>(bytes.size(), 4096);
  return bytes.substr(0, sample).find('\0') != std::string_view::npos ||
         bytes.find('\0', bytes.size() - sample) != std::string_view::npos;
}

StatusOr<Format> FormatOf(const FileStamp& file, bool has_dtype) {
  HR_ASSIGN_OR_RETURN(const auto mapped, MappedFile::Open(file));
  if (file.path.ends_with(".hr") || IsStore(file.path)) return Format::kStore;
  if (file.path.ends_with(".npy") || mapped->bytes().starts_with(kNpyMagic)) return Format::kNpy;
  if (has_dtype) return Format::kRaw;
  if (!LooksBinary(mapped->bytes())) return Format::kText;
  return DataError(file.path, " is not UTF-8 text, a .npy file or an intact store. If it holds ",
                   "bare numbers, give their type with --dtype; if it is compressed, unpack it");
}

}  // namespace

std::string ToString(Format format) {
  constexpr const char* kNames[] = {"text", "npy", "raw", "store"};
  return kNames[static_cast<int>(format)];
}

StatusOr<Input> Input::Find(const InputArguments& arguments) {
  Input input;
  input.dtype_ = arguments.dtype.value_or("");
  if (arguments.dtype) HR_RETURN_IF_ERROR(ParseDType(input.dtype_).status());
  HR_ASSIGN_OR_RETURN(input.files_, FindFiles(arguments.paths));
  for (const FileStamp& file : input.files_) {
    HR_ASSIGN_OR_RETURN(const Format format, FormatOf(file, arguments.dtype.has_value()));
    if (arguments.dtype && format != Format::kRaw) {
      return SpecError("--dtype is for raw files, and ", file.path, " states its own type");
    }
    if (&file != &input.files_.front() && format != input.format_) {
      return SpecError("the inputs must be of one format, but ", input.files_.front().path, " is ",
                       input.format_, " and ", file.path, " is ", format);
    }
    input.format_ = format;
  }
  return input;
}

Dataset Input::Read() const {
  std::vector<std::string> paths(files_.size());
  std::transform(files_.begin(), files_.end(), paths.begin(),
                 [](const FileStamp& file) { return file.path; });
  if (format_ == Format::kText) return ReadText(paths);
  if (format_ == Format::kNpy) return ReadNpy(paths);
  if (format_ == Format::kRaw) {
    HR_ASSIGN_OR_RETURN(const DType dtype, ParseDType(dtype_));
    return ReadRaw(paths, dtype);
  }
  std::vector<Dataset> stores(paths.size());
  std::transform(paths.begin(), paths.end(), stores.begin(),
                 [](const std::string& path) { return Open(path); });
  return stores.size() == 1 ? stores.front() : Concat(stores);
}

}  // namespace headrace::cli

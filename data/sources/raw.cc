#include "data/sources/raw.h"

#include "data/sources/array_files.h"
#include "data/store/format.h"

namespace headrace {
namespace {

StatusOr<SourcePtr> OpenRaw(const StatusOr<std::vector<FileStamp>>& files, DType dtype) {
  if (IsString(dtype)) {
    return SpecError("read_raw reads numbers, not ", dtype, ": use uint8, or read_text for lines");
  }
  const auto parse = [dtype](std::string_view bytes) -> StatusOr<ArrayLayout> {
    if (store::StartsWithMagic(bytes)) {
      return DataError("it is a store, not bare numbers. Use open, or keep it out of the glob");
    }
    if (bytes.starts_with(kNpyMagic)) {
      return DataError("it is an .npy file, whose header would be read as numbers. Use read_npy");
    }
    const auto size = static_cast<int64_t>(bytes.size());
    if (size % ItemSize(dtype) != 0) {
      return DataError("its size, ", size, " bytes, is not a multiple of ", ItemSize(dtype),
                       ". It was cut off, or does not hold ", dtype);
    }
    return ArrayLayout{dtype, ItemSize(dtype), {size / ItemSize(dtype)}};
  };
  return OpenArrayFiles(files, {parse, "raw_files", {Tensor::String(ToString(dtype))}});
}

StatusOr<ResourcePtr> RestoreRaw(const std::vector<Tensor>& saved) {
  if (saved.size() != kStampTensors + 1 || saved.back().spec() != TensorSpec{DType::kStr}) {
    return DataError("a saved read_raw is damaged");
  }
  HR_ASSIGN_OR_RETURN(const DType dtype, ParseDType(saved.back().values<std::string_view>()[0]));
  return OpenRaw(RestoreStamps(saved), dtype);
}

const RegisterRestore kRaw("raw_files", RestoreRaw);

}  // namespace

Dataset ReadRaw(const std::vector<std::string>& paths, DType dtype, Location location) {
  return FromSource("read_raw", OpenRaw(FindFiles(paths), dtype), location);
}

}  // namespace headrace

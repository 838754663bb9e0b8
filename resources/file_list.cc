// Finding, describing and saving lists of files. mapped_file.h declares these.
#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "resources/interrupt.h"
#include "resources/mapped_file.h"

namespace headrace {
namespace {

// Folders come back with a final slash.
std::vector<std::string> Glob(const std::string& pattern) {
  glob_t found = {};
  glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// glob(3) has no `**`, so it is spelled out as "", "*/", "*/*/", ... while such folders exist.
Status AddMatches(const std::string& pattern, std::vector<std::string>& paths) {
  const size_t stars = Cat('/', pattern).find("/**/");
  if (stars == std::string::npos) {
    for (std::string& path : Glob(pattern)) {
      if (!path.ends_with('/')) paths.push_back(std::move(path));
    }
    return CheckInterrupt();
  }
  constexpr int kDeepest = 32;
  std::string folders = pattern.substr(0, stars);
  for (int depth = 0; depth < kDeepest; ++depth) {
    HR_RETURN_IF_ERROR(AddMatches(folders + pattern.substr(stars + 3), paths));
    folders += "*/";
    if (Glob(folders).empty()) return OkStatus();
  }
  return OsError("cannot list ", pattern, ": its folders are over ", kDeepest,
                 " deep. Is there a loop of symbolic links?");
}

Status CheckAll(std::span<const FileStamp> files) {
  for (const FileStamp& file : files) HR_RETURN_IF_ERROR(file.Check());
  return OkStatus();
}

}  // namespace

StatusOr<std::vector<FileStamp>> FindFiles(const std::vector<std::string>& patterns) {
  if (patterns.empty()) return FileNotFoundError("no files to read: the list of paths is empty");
  std::vector<FileStamp> files;
  for (const std::string& pattern : patterns) {
    const bool has_wildcard = pattern.find_first_of("*?[") != std::string::npos;
    std::error_code ignored;
    std::vector<std::string> paths;
    if ((has_wildcard || pattern.starts_with('~')) && pattern.find('\0') == std::string::npos &&
        !std::filesystem::exists(pattern, ignored)) {
      HR_RETURN_IF_ERROR(AddMatches(pattern, paths));
      if (paths.empty()) return FileNotFoundError("no file matches ", pattern);
      std::sort(paths.begin(), paths.end());
      paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    } else {
      paths.push_back(pattern);
    }
    for (const std::string& path : paths) {
      HR_RETURN_IF_ERROR(CheckInterrupt());
      HR_ASSIGN_OR_RETURN(files.emplace_back(), FileStamp::Of(path));
    }
  }
  return files;
}

std::string DescribeFiles(std::span<const FileStamp> files) {
  if (files.size() != 1) return Cat(files.size(), " files");
  return std::filesystem::path(files.front().path).filename();
}

StatusOr<std::vector<Tensor>> SaveStamps(std::span<const FileStamp> files) {
  HR_RETURN_IF_ERROR(CheckAll(files));
  std::vector<std::string> paths;
  std::vector<int64_t> numbers;
  for (const FileStamp& file : files) {
    paths.push_back(file.path);
    numbers.insert(numbers.end(), {file.size, file.modified_ns});
  }
  return std::vector{Tensor::Strings(paths, DType::kBytes), Tensor::Vector(numbers)};
}

StatusOr<std::vector<FileStamp>> RestoreStamps(std::span<const Tensor> tensors) {
  const auto damaged = [] { return DataError("a saved list of files is damaged"); };
  if (tensors.size() < kStampTensors) return damaged();
  const auto paths = tensors[0].values<const std::string_view>();
  const auto numbers = tensors[1].values<const int64_t>();
  if (paths.empty() || numbers.size() != 2 * paths.size()) return damaged();
  std::vector<FileStamp> files;
  for (size_t i = 0; i < paths.size(); ++i) {
    files.push_back({std::string(paths[i]), numbers[2 * i], numbers[2 * i + 1]});
  }
  HR_RETURN_IF_ERROR(CheckAll(files));
  return files;
}

}  // namespace headrace

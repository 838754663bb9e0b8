// What most tests need: status matchers, a scratch folder, and elements as plain vectors.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "resources/status.h"
#include "resources/tensor.h"

namespace headrace::testing {

// The status of a Status, or of anything with a status().
template <typename T>
Status StatusOf(const T& result) {
  if constexpr (std::is_same_v<T, Status>) {
    return result;
  } else {
    return result.status();
  }
}

// EXPECT_TRUE(Fails(result, DataError, {"train.vi", "line 3"}))
template <typename T, typename Kind>
::testing::AssertionResult Fails(const T& result, Kind kind,
                                 const std::vector<std::string>& parts = {}) {
  const Status status = StatusOf(result);
  if (!kind.Is(status)) return ::testing::AssertionFailure() << "got " << status;
  for (const std::string& part : parts) {
    if (Message(status).find(part) == std::string::npos) {
      return ::testing::AssertionFailure() << "no \"" << part << "\" in " << status;
    }
  }
  return ::testing::AssertionSuccess();
}

// The value of a StatusOr. An error throws, which fails the test and shows the message.
template <typename T>
T Ok(StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

template <typename T>
std::vector<T> Items(const Tensor& tensor) {
  if constexpr (std::is_same_v<T, std::string>) {
    const auto views = tensor.values<const std::string_view>();
    return {views.begin(), views.end()};
  } else {
    const auto items = tensor.values<const T>();
    return {items.begin(), items.end()};
  }
}

// A new folder, removed with all that is in it.
class Scratch {
 public:
  Scratch() : root_(::testing::TempDir() + "headrace-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& root() const { return root_; }
  std::string Path(std::string_view name) const { return Cat(root_, '/', name); }
  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view contents) const {
    std::ofstream(Path(name), std::ios::binary) << contents;
    return Path(name);
  }

 private:
  std::string root_;
};

}  // namespace headrace::testing

#define EXPECT_OK(...) EXPECT_EQ(::headrace::testing::StatusOf(__VA_ARGS__), ::absl::OkStatus())
#define ASSERT_OK(...) ASSERT_EQ(::headrace::testing::StatusOf(__VA_ARGS__), ::absl::OkStatus())

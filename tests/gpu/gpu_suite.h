// A fixture whose tests run twice: on the fake GPU, and on a real one if there is any.
#pragma once

#include <optional>
#include <string>

#include "tests/support/fake_gpu.h"
#include "tests/support/testing.h"

namespace headrace::testing {

inline constexpr Device kGpu = {0};

class GpuSuite : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Fake") fake_.emplace();
    const StatusOr<Accelerator*> opened = GetAccelerator(kGpu);
    if (!opened.ok()) GTEST_SKIP() << Message(opened.status());
    gpu_ = *opened;
  }

  Accelerator& gpu() const { return *gpu_; }

 private:
  std::optional<FakeDriver> fake_;
  Accelerator* gpu_ = nullptr;
};

}  // namespace headrace::testing

#define HR_ON_FAKE_AND_REAL_GPU(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, ::testing::Values("Fake", "Real"), \
                           [](const auto& test) { return test.param; })

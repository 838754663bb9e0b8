// A fixture that runs the `headrace` command in a scratch folder.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tests/tools/process.h"

namespace headrace::testing {

class CommandTest : public ::testing::Test, public Scratch {
 protected:
  // `line` is split at spaces.
  Process Start(const std::string& line) const {
    std::vector<std::string> arguments = {HEADRACE_COMMAND};
    std::istringstream words(line);
    for (std::string word; words >> word;) arguments.push_back(word);
    return {root(), arguments};
  }

  // The output of a command that must succeed and, with no terminal, show no progress.
  std::string Output(const std::string& line) const {
    const Outcome outcome = Start(line).Wait();
    EXPECT_EQ(outcome.status, 0) << line;
    EXPECT_EQ(outcome.err, "") << line;
    return outcome.out;
  }

  void ExpectFailure(const std::string& line, int status, const std::string& message) const {
    const Outcome outcome = Start(line).Wait();
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(message)) << line;
    EXPECT_THAT(outcome.err, ::testing::Not(::testing::HasSubstr(".cc:"))) << line;
  }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(root())) {
      names.push_back(entry.path().filename());
    }
    return names;
  }
};

}  // namespace headrace::testing

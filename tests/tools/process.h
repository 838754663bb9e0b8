// Running a program as a user would, and reading what it printed.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "tests/support/testing.h"

namespace headrace::testing {

inline std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Outcome {
  int status;  // as a shell reports it: 128 + the signal, if one ended the program
  std::string out;
  std::string err;
};

class Process {
 public:
  // Starts `arguments` with `folder` as its working, temporary and home folder.
  Process(const std::string& folder, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"env", "--default-signal", "-C", folder,
                                         "TMPDIR=" + folder, "HOME=" + folder});
    std::vector<char*> argv(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_.c_str(), O_WRONLY, 0);
    const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start env");
  }

  pid_t id() const { return id_; }

  Outcome Wait() const {
    int status = 0;
    waitpid(id_, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), ReadFile(out_),
            ReadFile(err_)};
  }

 private:
  Scratch outputs_;
  std::string out_ = outputs_.Write("out", "");
  std::string err_ = outputs_.Write("err", "");
  pid_t id_ = 0;
};

}  // namespace headrace::testing

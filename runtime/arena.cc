#include "runtime/arena.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace headrace {
namespace {

tbb::task_arena& ArenaOf(int threads, int cores) {
  static std::mutex mutex;
  static auto& arenas = *new std::map<int, tbb::task_arena>;
  static tbb::global_control* limit = nullptr;
  std::lock_guard lock(mutex);
  if (arenas.empty() || threads > arenas.rbegin()->first) {
    // oneTBB counts a main thread too, and so would start one worker too few.
    const int most = std::max(threads, cores) + 1;
    delete std::exchange(
        limit, new tbb::global_control(tbb::global_control::max_allowed_parallelism, most));
  }
  return arenas.try_emplace(threads, threads, 0).first->second;
}

}  // namespace

void Enqueue(int threads, int cores, void (*run)(void*), void* argument) {
  ArenaOf(threads, cores).enqueue([run, argument] { run(argument); });
}

}  // namespace headrace

#include "data/table/chunks.h"

#include <algorithm>
#include <cstring>

#include "resources/prefetch.h"

namespace headrace {
namespace {

// How many of the `most` rows at the start of `list` are consecutive.
int64_t CountConsecutive(const int64_t* list, int64_t most) {
  int64_t count = 1;
  if (most == 1 || list[1] != list[0] + 1) return count;
  // Windows make long runs, so test whole groups in a loop that compiles to vector code.
  constexpr int64_t kGroup = 32;
  for (; count + kGroup <= most; count += kGroup) {
    int64_t gaps = 0;
#pragma GCC unroll 16
    for (int64_t i = count; i < count + kGroup; ++i) gaps |= list[i] - list[i - 1] - 1;
    if (gaps != 0) break;
  }
  while (count < most && list[count] == list[0] + count) ++count;
  return count;
}

}  // namespace

bool ChunkMap::Add(int64_t rows) {
  if (rows >= kEndless - starts_.back()) return false;
  starts_.push_back(starts_.back() + rows);
  return true;
}

Run ChunkMap::Find(int64_t row) const {
  // Without branches, which shuffled rows would mispredict.
  int64_t chunk = 0;
  for (auto left = static_cast<int64_t>(starts_.size()) - 1; left > 1; left -= left / 2) {
    chunk += starts_[chunk + left / 2] <= row ? left / 2 : 0;
  }
  return {chunk, row - starts_[chunk], 1};
}

Runs ChunkMap::Find(Indices rows) const {
  Runs runs;
  if (!rows.is_range()) runs.reserve(std::min<int64_t>(rows.count, 4096));
  for (int64_t done = 0; done < rows.count;) {
    const int64_t row = rows[done];
    Run run = Find(row);
    const int64_t most = std::min(rows.count - done, starts_[run.part + 1] - row);
    run.count = rows.is_range() ? most : CountConsecutive(rows.list + done, most);
    runs.push_back(run);
    done += run.count;
  }
  return runs;
}

void CopyPieces(std::span<const std::string_view> pieces, std::span<char> to) {
  if (to.empty()) return;
  if (pieces.size() == 1) {
    std::memcpy(to.data(), pieces.front().data(), to.size());
    return;
  }
  constexpr size_t kBytesAhead = 8192;
  const size_t ahead = std::clamp<size_t>(kBytesAhead * pieces.size() / to.size(), 4, 64);
  for (size_t i = 0; i < std::min(ahead, pieces.size()); ++i) Prefetch(pieces[i]);
  char* next = to.data();
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i + ahead < pieces.size()) Prefetch(pieces[i + ahead]);
    next = std::copy(pieces[i].begin(), pieces[i].end(), next);
  }
}

void NormalizeBools(std::span<char> bytes) {
  for (char& byte : bytes) byte = static_cast<char>(byte != 0);
}

}  // namespace headrace

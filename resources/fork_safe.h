// Locks that a forked child always finds free, and what they guard whole: fork takes them all
// first. While holding one, take no other, except as said here, and run no destructor of a
// resource.
#pragma once

#include <array>
#include <mutex>

namespace headrace {

// For every table of names, handles or caches. None is on a hot path.
std::mutex& RegistryMutex();

// For the buffer pool. It may be taken while holding any of the others.
std::mutex& PoolMutex();

// For what threads read at the same time, each under one of these. Take several in order.
struct alignas(64) Stripe {
  std::mutex mutex;
};
using Stripes = std::array<Stripe, 16>;
Stripes& ReaderStripes();

// Call once, when the library loads. Fork handlers registered later run before these locks
// are taken.
void GuardForks();

}  // namespace headrace

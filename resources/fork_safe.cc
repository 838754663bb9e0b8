#include "resources/fork_safe.h"

#include <pthread.h>

namespace headrace {
namespace {

constinit std::mutex registry;
constinit std::mutex pool;
constinit Stripes stripes;

void LockAll() {
  registry.lock();
  for (Stripe& stripe : stripes) stripe.mutex.lock();
  pool.lock();
}

void UnlockAll() {
  pool.unlock();
  for (Stripe& stripe : stripes) stripe.mutex.unlock();
  registry.unlock();
}

}  // namespace

std::mutex& RegistryMutex() { return registry; }
std::mutex& PoolMutex() { return pool; }
Stripes& ReaderStripes() { return stripes; }

void GuardForks() { pthread_atfork(LockAll, UnlockAll, UnlockAll); }

}  // namespace headrace

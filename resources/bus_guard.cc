#include "resources/bus_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <utility>

#include "resources/fork_safe.h"

namespace headrace {

// Slots are reused but never freed, so the handler can walk them without a lock.
struct BusGuard::Slot {
  std::atomic<const char*> begin = nullptr;  // null while the slot is free
  std::atomic<size_t> size = 0;
  std::atomic<bool> faulted = false;
  Slot* next = nullptr;  // never changes
  Slot* next_free = nullptr;
};

namespace {

using Slot = BusGuard::Slot;

std::atomic<Slot*> all_slots = nullptr;
Slot* free_slots = nullptr;
struct sigaction previous_action;
uintptr_t page_bytes = 0;

bool Repair(const void* address) {
  for (Slot* slot = all_slots; slot != nullptr; slot = slot->next) {
    const char* begin = slot->begin;
    const size_t size = slot->size;
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(begin);
    // The second look at `begin` catches a slot that changed hands between the two reads.
    if (begin == nullptr || offset >= size || begin != slot->begin) continue;
    slot->faulted = true;  // before any thread can read a zero
    const size_t kept = offset / page_bytes * page_bytes;
    return mmap(const_cast<char*>(begin) + kept, size - kept, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
  }
  return false;
}

void OnBusError(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool is_fault = info->si_code > 0;  // otherwise it was sent, and has no address
  const bool repaired = is_fault && Repair(info->si_addr);
  errno = saved_errno;
  if (repaired || (!is_fault && previous_action.sa_handler == SIG_IGN)) return;
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(signal, info, context);
  } else {
    previous_action.sa_handler(signal);
  }
}

bool InstallHandler() {
  page_bytes = sysconf(_SC_PAGESIZE);
  struct sigaction action = {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  return sigaction(SIGBUS, &action, &previous_action) == 0;
}

Slot* TakeSlot() {
  [[maybe_unused]] static const bool kInstalled = InstallHandler();
  std::lock_guard lock(RegistryMutex());
  if (free_slots != nullptr) return std::exchange(free_slots, free_slots->next_free);
  all_slots = new Slot{.next = all_slots};
  return all_slots;
}

}  // namespace

BusGuard::BusGuard(std::string_view mapping) : slot_(TakeSlot()) {
  slot_->faulted = false;
  slot_->size = mapping.size();
  slot_->begin = mapping.data();
}

BusGuard::~BusGuard() {
  slot_->begin = nullptr;
  std::lock_guard lock(RegistryMutex());
  slot_->next_free = std::exchange(free_slots, slot_);
}

bool BusGuard::faulted() const { return slot_->faulted; }

}  // namespace headrace

// All that the engine asks of oneTBB.
#pragma once

namespace headrace {

// Calls `run(argument)` some time later, on one of `threads` workers. `cores` is the most that
// other calls are likely to ask for.
void Enqueue(int threads, int cores, void (*run)(void*), void* argument);

}  // namespace headrace

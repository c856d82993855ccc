// Runs a loop on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace ww {

// Calls `action` with 0 to count - 1, in order of start, on up to `threads` threads (the caller's among
// them). After an exception no more calls start, and the one with the lowest index is rethrown.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& action);

}  // namespace ww

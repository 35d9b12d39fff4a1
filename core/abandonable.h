// For a library call that may take long and cannot be interrupted.
#pragma once

#include <functional>

namespace tenon {

// Runs `work` on a thread of its own, and waits for it. If the statement is stopped first, that thread is left to
// finish when no other wants the processor, so `work` must own all that it uses. Throws 53000 if the user has left
// several.
void run_abandonable(std::function<void()> work);
// The same on a DeepThread. That is used again, and so keeps its priority.
void run_abandonable_deeply(std::function<void()> work);

}  // namespace tenon

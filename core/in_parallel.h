#pragma once

#include <cstddef>
#include <functional>

namespace tenon {

// Calls `work` on this thread and on others, for a job that comes before there is a plan to give to the workers. They
// are at most `most` in all, and no more than the statement may have. Throws what the first to fail has thrown.
void run_in_parallel(size_t most, const std::function<void()>& work);
// How many that would be.
[[nodiscard]] size_t parallel_threads(size_t most);

}  // namespace tenon

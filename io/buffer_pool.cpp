#include "io/buffer_pool.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr size_t kMostIdleBuffers = 32;

}  // namespace

std::shared_ptr<Block> BufferPool::take(size_t bytes) {
  Block block = take_idle(bytes);
  // With a little to spare, it will serve the next piece of the file too.
  if (block.size() == 0) block = Block(memory_, bytes + bytes / 64 + 1);
  return {new Block(std::move(block)), [pool = weak_from_this()](Block* used) {
            const std::unique_ptr<Block> owner(used);
            if (const auto alive = pool.lock()) alive->give_back(std::move(*used));
          }};
}

Block BufferPool::take_idle(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  idle_.reserve(kMostIdleBuffers + 1);  // giving back must not fail
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
    return block.size() >= bytes && block.size() / 2 <= bytes;
  });
  if (found == idle_.rend()) return {};
  Block block = std::move(*found);
  idle_.erase(found.base() - 1);
  idle_bytes_ -= block.size();
  return block;
}

void BufferPool::give_back(Block block) {
  if (block.size() > most_idle_bytes_) return;
  const std::scoped_lock lock(mutex_);
  idle_bytes_ += idle_.emplace_back(std::move(block)).size();
  for (; idle_bytes_ > most_idle_bytes_ || idle_.size() > kMostIdleBuffers; idle_.erase(idle_.begin()))
    idle_bytes_ -= idle_.front().size();
}

}  // namespace tenon

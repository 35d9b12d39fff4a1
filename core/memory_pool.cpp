#include "core/memory_pool.h"

#include <algorithm>

namespace tenon {
namespace {

// The rest is left for what cannot spill.
size_t part_for_caches(size_t limit) {
  return limit - std::clamp(limit / 8, std::min(limit / 2, 16 * kMegabyte), 1024 * kMegabyte);
}

}  // namespace

constinit MemoryPool MemoryPool::process_{Level::kProcess, nullptr, size_t{1} << 32};

constinit MemoryPool::Spare MemoryPool::spare_;

std::shared_ptr<MemoryPool> MemoryPool::make(Level level, std::shared_ptr<MemoryPool> parent, size_t limit) {
  auto* pool = new MemoryPool(level, parent ? parent.get() : &process_, limit);
  // One byte keeps the parent from being deleted, and the pointer keeps it open.
  pool->parent_->add(1);
  return {pool, [parent = std::move(parent)](MemoryPool* closed) { closed->add_here(-kOpen); }};
}

size_t MemoryPool::cache_limit() const {
  return std::min(part_for_caches(limit_), parent_ != nullptr ? parent_->cache_limit() : kNoLimit);
}

int64_t MemoryPool::free_for_caches() const {
  const auto free = static_cast<int64_t>(part_for_caches(limit_)) - static_cast<int64_t>(used());
  return parent_ != nullptr ? std::min(free, parent_->free_for_caches()) : free + static_cast<int64_t>(spare_.bytes);
}

const MemoryPool* MemoryPool::overdrawn() const {
  if (parent_ == nullptr && spare_.bytes > 0) {
    const size_t room = part_for_caches(limit_);
    if (const size_t held = used() + withheld_; held > room) spare_.give_up.load()(held - room);
  }
  if (used() + withheld_ > limit_ + kAllowance) return this;
  return parent_ != nullptr ? parent_->overdrawn() : nullptr;
}

const MemoryPool* MemoryPool::call_in_overdraft(int64_t growth) {
  const MemoryPool* full = overdrawn();
  if (full == nullptr) {
    // Every worker comes here often, so nothing is written as a rule.
    if (overdraft_start_ != kNoOverdraft) overdraft_start_ = kNoOverdraft;
    return nullptr;
  }
  const auto now = static_cast<int64_t>(used());
  const int64_t start = std::min<int64_t>(overdraft_start_, now - growth);
  const bool is_too_large = now - start > static_cast<int64_t>(kLargestOverdraft);
  overdraft_start_ = is_too_large ? kNoOverdraft : start;
  return is_too_large ? full : nullptr;
}

Error MemoryPool::refusal(std::string_view owner, size_t asked_bytes) const {
  const bool is_users = level_ == Level::kUser;
  return Error(SqlState::kOutOfMemory, "{} needs more memory than memory_limit ({}MB) allows{}", owner,
               (is_users ? process_ : *this).limit() / kMegabyte, is_users ? " one user" : "")
      .detail("{} kB are in use{}.", used() / kKilobyte,
              asked_bytes > 0 ? fmt::format(", and it asked for {} kB more", asked_bytes / kKilobyte) : "")
      .hint("{}", is_users ? "Close cursors and prepared statements, drop temporary objects, or raise memory_limit."
                           : "Raise memory_limit.");
}

void MemoryPool::add(int64_t bytes) noexcept {
  if (parent_ != nullptr) parent_->add(bytes);
  add_here(bytes);
}

void MemoryPool::add_here(int64_t bytes) noexcept {
  if ((used_ += bytes) != 0) return;
  MemoryPool* parent = parent_;
  delete this;
  parent->add(-1);
}

}  // namespace tenon

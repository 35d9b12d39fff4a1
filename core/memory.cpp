#include "core/memory.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/charge.h"
#include "core/large_array.h"
#include "core/statement_context.h"

namespace tenon {
namespace {

void* allocate_block(size_t bytes, bool zeroed) {
  if (bytes >= ResidentMemory::kHugePage) return ResidentMemory::map(bytes, zeroed);
  void* memory = bytes == Block::kPageSize ? ResidentMemory::take_page() : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return zeroed ? std::memset(memory, 0, bytes) : memory;
}

void free_block(void* memory, size_t bytes) {
  if (bytes == Block::kPageSize) return ResidentMemory::give_back_page(memory);
  bytes >= ResidentMemory::kHugePage ? ResidentMemory::unmap(memory, bytes) : std::free(memory);
}

void* allocate_charged(MemoryPool& pool, size_t bytes, bool zeroed = false) {
  try {
    return allocate_block(bytes, zeroed);
  } catch (...) {
    release(pool, bytes);
    throw;
  }
}

void* allocate_for(MemoryAccount& account, size_t bytes, bool zeroed, MemoryPool*& pool, Reservation& reservation) {
  pool = &PoolScope::current();
  charge_at_once(*pool, bytes, account.owner());
  void* memory = allocate_charged(*pool, bytes, zeroed);
  reservation = Reservation(account, bytes);
  return memory;
}

}  // namespace

// As on the heap, the array is followed by the address of its pool.
void* allocate_large(size_t bytes) {
  if (bytes < ResidentMemory::kHugePage) return ::operator new(bytes);
  MemoryPool* pool = &charge(bytes + sizeof(void*));
  auto* memory = static_cast<char*>(allocate_charged(*pool, bytes + sizeof(void*)));
  std::memcpy(memory + bytes, &pool, sizeof(void*));
  return memory;
}

void free_large(void* memory, size_t bytes) {
  if (bytes < ResidentMemory::kHugePage) return ::operator delete(memory);
  MemoryPool* pool = nullptr;
  std::memcpy(&pool, static_cast<char*>(memory) + bytes, sizeof(void*));
  free_block(memory, bytes + sizeof(void*));
  release(*pool, bytes + sizeof(void*));
}

void MemoryBudget::set_limit(size_t bytes) {
  // What was withheld of a larger limit could be more than all of this one. The next review finds the new share.
  if (bytes < MemoryPool::process().limit()) MemoryPool::process().withhold(0);
  MemoryPool::process().set_limit(std::min(bytes, MemoryPool::kNoLimit));
  // Each arena keeps freed memory of its own.
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<size_t>(bytes / (32 * kMegabyte), 2, 256)));
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(ResidentMemory::kHugePage));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * ResidentMemory::kHugePage));
}

size_t MemoryBudget::cache_limit() { return PoolScope::current().cache_limit(); }

int64_t MemoryBudget::free_for_caches() {
  const auto of_process = MemoryPool::process().free_for_caches() - static_cast<int64_t>(ResidentMemory::uncounted());
  return std::min(of_process, PoolScope::current().free_for_caches());
}

size_t MemoryBudget::batch_bytes() { return std::clamp(limit() / 64, 64 * kKilobyte, 2 * kMegabyte); }

Reservation::Reservation(MemoryAccount& account, size_t bytes) : account_(account.shared_from_this()) { resize(bytes); }

Reservation::Reservation(Reservation&& other) noexcept
    : account_(std::move(other.account_)), size_(std::exchange(other.size_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  Reservation taken(std::move(other));
  std::swap(account_, taken.account_);
  std::swap(size_, taken.size_);
  return *this;
}

void Reservation::resize(size_t bytes) noexcept {
  if (bytes == size_) return;
  const size_t change = bytes - std::exchange(size_, bytes);
  if (account_->total_ != nullptr) *account_->total_ += change;
  const size_t now = account_->used_ += change;
  for (size_t peak = account_->peak_; peak < now && !account_->peak_.compare_exchange_weak(peak, now);) {
  }
}

Block::Block(MemoryAccount& account, size_t bytes) {
  if (bytes > 0) data_ = allocate_for(account, bytes, false, pool_, reservation_);
}

Block Block::zeroed(MemoryAccount& account, size_t bytes) {
  Block block;
  if (bytes > 0) block.data_ = allocate_for(account, bytes, true, block.pool_, block.reservation_);
  return block;
}

Block::Block(Block&& other) noexcept
    : reservation_(std::move(other.reservation_)), pool_(other.pool_), data_(std::exchange(other.data_, nullptr)) {}

Block& Block::operator=(Block&& other) noexcept {
  Block taken(std::move(other));
  std::swap(reservation_, taken.reservation_);
  std::swap(pool_, taken.pool_);
  std::swap(data_, taken.data_);
  return *this;
}

Block::~Block() {
  if (data_ == nullptr) return;
  free_block(data_, size());
  release(*pool_, size());
}

}  // namespace tenon

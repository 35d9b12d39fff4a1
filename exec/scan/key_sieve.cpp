#include "exec/scan/key_sieve.h"

#include "core/vectorised.h"
#include "vector/hash.h"
#include "vector/selection.h"

namespace tenon::exec {
namespace {

constexpr size_t kWordBits = 64;

template <typename T>
void widen(const T* keys, size_t size, int64_t* __restrict codes) {
  std::copy_n(keys, size, codes);
}

// An integer stands for itself, whatever its width, and any other value is hashed.
void encode_keys(const Vector& keys, int64_t* __restrict codes) {
  visit_storage(keys.type(), [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t)) {
      vectorised<widen<T>>(keys.data<T>(), keys.size(), codes);
    } else {
      hash_rows({&keys, 1}, keys.size(), reinterpret_cast<uint64_t*>(codes));
    }
  });
}

// Four bits of one word, so a key costs one access to memory.
struct BloomBits {
  BloomBits(int64_t code, uint64_t word_count) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    uint64_t hash = static_cast<uint64_t>(code) * kOdd;
    hash = (hash ^ hash >> 32) * kOdd;
    word = (hash >> 32) * word_count >> 32;
    for (int shift = 8; shift < 32; shift += 6) mask |= uint64_t{1} << (hash >> shift & 63);
  }

  uint64_t word;
  uint64_t mask = 0;
};

void test_bitmap(const uint64_t* words, uint64_t least, uint64_t bits, std::span<const int64_t> codes,
                 uint8_t* __restrict found) {
  for (size_t i = 0; i < codes.size(); ++i) {
    const uint64_t bit = std::min(codes[i] - least, bits);  // the bit after the last is 0
    found[i] = words[bit / kWordBits] >> (bit % kWordBits) & 1;
  }
}

void test_bloom(const uint64_t* words, uint64_t word_count, std::span<const int64_t> codes, uint8_t* __restrict found) {
  for (size_t i = 0; i < codes.size(); ++i) {
    const BloomBits bits(codes[i], word_count);
    found[i] = (bits.mask & ~words[bits.word]) == 0;
  }
}

}  // namespace

void KeySieve::add(const Batch& batch) {
  const Vector& keys = batch.columns[position_];
  std::vector<int64_t> codes(batch.size);
  encode_keys(keys, codes.data());
  if (keys.nulls() != nullptr) {
    size_t kept = 0;
    for (size_t row = 0; row < batch.size; ++row) {
      codes[kept] = codes[row];
      kept += keys.is_null(row) ? 0 : 1;
    }
    codes.resize(kept);
  }
  const std::scoped_lock lock(mutex_);
  const size_t bytes = codes_memory_.size() + codes.capacity() * sizeof(int64_t) + sizeof(std::vector<int64_t>);
  is_given_up_ |= bytes > MemoryBudget::limit() / 32 || MemoryBudget::free_for_caches() < 0;
  codes_memory_.resize(is_given_up_ ? 0 : bytes);
  codes_.push_back(std::move(codes));
  if (is_given_up_) codes_.clear();
}

void KeySieve::end_writer(size_t writer_count) {
  const std::scoped_lock lock(mutex_);
  if (++ended_writers_ < writer_count || is_given_up_) return;
  fill();
  codes_.clear();
  codes_memory_.resize(0);
  is_ready_.store(true, std::memory_order_release);
}

void KeySieve::fill() {
  constexpr size_t kKeysInBloomWord = 4;
  size_t count = 0;
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const std::vector<int64_t>& codes : codes_) {
    count += codes.size();
    for (const int64_t code : codes) {
      least = std::min(least, code);
      greatest = std::max(greatest, code);
    }
  }
  least_ = least;
  const uint64_t span = greatest - least_;
  // A bitmap is exact, and keys that come in order read it in order. So it may be some times the larger.
  is_bitmap_ = count > 0 && span / kWordBits < std::min(4 * count + 4 * kKilobyte, MemoryBudget::limit() / 512);
  size_ = is_bitmap_ ? span + 1 : std::min<uint64_t>(count / kKeysInBloomWord + 1, UINT32_MAX);
  words_ = Block::zeroed(*account_, (is_bitmap_ ? size_ / kWordBits + 1 : size_) * sizeof(uint64_t));
  auto* words = words_.data<uint64_t>();
  for (const std::vector<int64_t>& codes : codes_) {
    for (const int64_t code : codes) {
      if (is_bitmap_) {
        words[(code - least_) / kWordBits] |= uint64_t{1} << ((code - least_) % kWordBits);
      } else {
        const BloomBits bits(code, size_);
        words[bits.word] |= bits.mask;
      }
    }
  }
}

// A NULL holds some value, so it may pass. The Joiner drops it.
Selection KeySieve::pass(const Vector& keys) const {
  std::array<int64_t, kBatchRows> codes;
  std::array<uint8_t, kBatchRows> found;
  encode_keys(keys, codes.data());
  if (is_bitmap_) {
    vectorised<test_bitmap>(words_.data<uint64_t>(), least_, size_, {codes.data(), keys.size()}, found.data());
  } else {
    vectorised<test_bloom>(words_.data<uint64_t>(), size_, {codes.data(), keys.size()}, found.data());
  }
  return rows_flagged({found.data(), keys.size()});
}

}  // namespace tenon::exec

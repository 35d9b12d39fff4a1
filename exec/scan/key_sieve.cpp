#include "exec/scan/key_sieve.h"

#include <utility>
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

// One integer stands for itself, whatever its width, and any other keys are hashed.
void encode_keys(std::span<const Vector> keys, int64_t* __restrict codes) {
  visit_storage(keys[0].type(), [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t)) {
      if (keys.size() == 1) return vectorised<widen<T>>(keys[0].data<T>(), keys[0].size(), codes);
    }
    hash_rows(keys, keys[0].size(), reinterpret_cast<uint64_t*>(codes));
  });
}

void clear_where(const uint8_t* nulls, size_t size, uint8_t* __restrict found) {
  for (size_t i = 0; i < size; ++i) found[i] &= nulls[i] ^ 1;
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
  const Batch keys = batch.select(positions_);
  std::vector<int64_t> codes(batch.size);
  encode_keys(keys.columns, codes.data());
  if (const uint8_t* nulls = keys.columns[0].nulls()) {
    size_t kept = 0;
    for (size_t row = 0; row < batch.size; ++row) {
      codes[kept] = codes[row];
      kept += 1 - nulls[row];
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

void KeySieve::find(std::span<const Vector> keys, uint8_t* found) const {
  std::array<int64_t, kBatchRows> codes;
  encode_keys(keys, codes.data());
  if (is_bitmap_) {
    vectorised<test_bitmap>(words_.data<uint64_t>(), least_, size_, {codes.data(), keys[0].size()}, found);
  } else {
    vectorised<test_bloom>(words_.data<uint64_t>(), size_, {codes.data(), keys[0].size()}, found);
  }
}

// All the entries are tested once enough rows have had them.
bool KeySieve::knows_entries(const Vector& keys, Memo& memo) const {
  if (keys.encoding() != Encoding::kDictionary) return false;
  if (memo.entries.lock() != keys.children()) memo = {keys.children()};
  const Vector& entries = keys.children()->front();
  if (memo.is_found.empty() && 4 * std::exchange(memo.rows_tested, memo.rows_tested + keys.size()) > entries.size()) {
    memo.is_found.resize(entries.size());
    for (size_t done = 0; done < entries.size(); done += kBatchRows) {
      const Vector some = entries.slice(done, std::min(kBatchRows, entries.size() - done));
      find({&some, 1}, &memo.is_found[done]);
    }
  }
  return !memo.is_found.empty();
}

Selection KeySieve::pass(std::span<const Vector> keys, Memo& memo) const {
  std::array<uint8_t, kBatchRows> found;
  const size_t size = keys[0].size();
  if (keys.size() == 1 && knows_entries(keys[0], memo)) {
    const uint8_t* is_found = memo.is_found.data();
    const uint32_t* indexes = keys[0].indexes();
    for (size_t i = 0; i < size; ++i) found[i] = is_found[indexes[i]];
  } else {
    find(keys, found.data());
  }
  for (const Vector& key : keys) {
    if (key.nulls() != nullptr) vectorised<clear_where>(key.nulls(), size, found.data());
  }
  return rows_flagged({found.data(), size});
}

}  // namespace tenon::exec

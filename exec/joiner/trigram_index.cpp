#include "exec/joiner/trigram_index.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/interrupts.h"
#include "core/vectorised.h"
#include "expression/functions/trigrams.h"

namespace tenon::exec {
namespace {

using Probe = TrigramIndex::Probe;
using Sketch = TrigramIndex::Sketch;

constexpr unsigned kBucketBits = 15;
constexpr size_t kBuckets = size_t{1} << kBucketBits;
constexpr uint32_t kTrigramsOfEdit = 3;
// similarity() rounds to a real.
constexpr double kRounding = 1e-6;

uint64_t hash_of_trigram(uint64_t trigram) {
  trigram *= 0x9e3779b97f4a7c15;
  return (trigram ^ trigram >> 29) * 0xd6e8feb86659fd93;
}

uint32_t bucket_of(uint64_t trigram) { return hash_of_trigram(trigram) >> (64 - kBucketBits); }

// Two texts of a and b trigrams share at least `slope` * (a + b) of them, and all but `loss` of each.
struct Overlap {
  float slope;
  int32_t loss;
};

// An index is one value of bytes: where each bucket starts, and then an array for each part of the entries.
struct Entries {
  Entries(const char* bytes, size_t count)
      : starts(reinterpret_cast<const uint32_t*>(bytes)),
        low_bits(reinterpret_cast<const uint64_t*>(starts + kBuckets + 2)),
        high_bits(low_bits + count),
        trigrams(reinterpret_cast<const uint32_t*>(high_bits + count)),
        rests(trigrams + count),
        rows(rests + count) {}

  static size_t bytes_for(size_t count) { return (kBuckets + 2 + 7 * count) * sizeof(uint32_t); }

  const uint32_t* starts;
  const uint64_t* low_bits;
  const uint64_t* high_bits;
  const uint32_t* trigrams;
  const uint32_t* rests;
  const uint32_t* rows;
};

// A trigram that only one text has changes at most one bit of the sketches.
void flag_candidates(const Entries& entries, size_t first, size_t count, const Probe& probe, Overlap overlap,
                     uint8_t* __restrict flags) {
  const auto own = static_cast<int32_t>(probe.sketch.trigrams);
  const auto [low, high] = probe.sketch.bits;
  const auto own_rest = static_cast<int32_t>(probe.rest);
  const uint64_t* low_bits = entries.low_bits + first;
  const uint64_t* high_bits = entries.high_bits + first;
  const uint32_t* trigrams = entries.trigrams + first;
  const uint32_t* rests = entries.rests + first;
  for (size_t i = 0; i < count; ++i) {
    const auto other = static_cast<int32_t>(trigrams[i]);
    const int32_t apart = std::popcount(low_bits[i] ^ low) + std::popcount(high_bits[i] ^ high);
    const int32_t most_shared = std::min({own_rest, static_cast<int32_t>(rests[i]), (own + other - apart) / 2});
    flags[i] = int{static_cast<float>(most_shared) >= overlap.slope * static_cast<float>(own + other)} &
               int{most_shared >= std::max(own, other) - overlap.loss};
  }
}

}  // namespace

TrigramIndex::TrigramIndex(const AlikeColumns& alike, cache::CacheRoom room)
    : alike_(alike),
      blocks_in_index_(std::clamp<size_t>(MemoryBudget::limit() / 32 / kMegabyte, 1, 64)),
      frequencies_(kBuckets),
      indexes_(std::move(room)) {
  alike_.least_similarity = std::max(alike_.least_similarity - kRounding, 0.0);
}

std::vector<uint64_t> TrigramIndex::trigrams_of(const Vector& texts, size_t row) const {
  if (texts.is_null(row)) return {};
  return (alike_.most_edits ? expression::edit_trigrams : expression::word_trigrams)(texts.stored(row));
}

void TrigramIndex::count_trigrams(const Vector& texts) {
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::vector<uint64_t> trigrams = trigrams_of(texts, row);
    const std::scoped_lock lock(mutex_);
    for (const uint64_t trigram : trigrams) ++frequencies_[bucket_of(trigram)];
  }
}

std::vector<Probe> TrigramIndex::probes_of(const Vector& texts) const {
  std::vector<Probe> probes;
  std::vector<uint64_t> order;
  for (uint32_t row = 0; row < texts.size(); ++row) {
    Sketch sketch{.row = row};
    order.clear();
    for (const uint64_t trigram : trigrams_of(texts, row)) {
      const uint64_t bit = hash_of_trigram(trigram) >> 32;
      sketch.bits[bit / 64 % 2] |= uint64_t{1} << bit % 64;
      order.push_back(uint64_t{frequencies_[bucket_of(trigram)]} << 32 | bucket_of(trigram));
    }
    const uint32_t count = sketch.trigrams = order.size();
    const uint32_t most_lost = alike_.most_edits
                                   ? kTrigramsOfEdit * *alike_.most_edits
                                   : count - static_cast<uint32_t>(std::ceil(alike_.least_similarity * count));
    std::ranges::sort(order);
    for (uint32_t i = 0; i < std::min(most_lost + 1, count); ++i)
      probes.push_back({sketch, static_cast<uint32_t>(order[i]), count - i});
    // Two texts that are this short may share none.
    if (alike_.most_edits && count > 0 && count <= most_lost) probes.push_back({sketch, kBuckets, count});
  }
  return probes;
}

Batch TrigramIndex::index_of(size_t first_block, size_t end_block, const TextsOfBlock& texts_of) {
  const std::scoped_lock lock(mutex_);
  const size_t number = first_block / blocks_in_index_;
  if (number < indexes_.end()) return indexes_.get(number);
  std::vector<Probe> all;
  for (size_t block = first_block; block < end_block; ++block) {
    for (const Probe& probe : probes_of(texts_of(block)))
      all.emplace_back(probe).sketch.row += (block - first_block) * kBatchRows;
  }
  std::string bytes(Entries::bytes_for(all.size()), '\0');
  check_value_size(bytes.size());
  const Entries entries(bytes.data(), all.size());
  const auto set = []<typename T>(const T* array, size_t place, T value) { const_cast<T*>(array)[place] = value; };
  std::vector<uint32_t> next(kBuckets + 2);
  for (const Probe& probe : all) ++next[probe.bucket + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, const_cast<uint32_t*>(entries.starts));
  for (const Probe& probe : all) {
    const size_t place = next[probe.bucket]++;
    set(entries.low_bits, place, probe.sketch.bits[0]);
    set(entries.high_bits, place, probe.sketch.bits[1]);
    set(entries.trigrams, place, probe.sketch.trigrams);
    set(entries.rests, place, probe.rest);
    set(entries.rows, place, probe.sketch.row);
  }
  Vector index(TypeId::kBytea, 1);
  *index.mutable_data<Text>() = index.adopt(std::move(bytes));
  Batch batch{{index}, 1};
  indexes_.append(batch);
  return batch;
}

TrigramIndex::Candidates TrigramIndex::find(std::span<const Probe> probes, size_t first_block, size_t block_count,
                                            const TextsOfBlock& texts_of) {
  constexpr size_t kMostListedPairs = kBatchRows * kBatchRows / 32;
  const size_t end_block = std::min(first_block + blocks_in_index_, block_count);
  const Batch index = index_of(first_block, end_block, texts_of);
  const std::string_view bytes = index.columns[0].stored(0);
  const Entries entries(bytes.data(),
                        (bytes.size() - Entries::bytes_for(0)) / (Entries::bytes_for(1) - Entries::bytes_for(0)));
  const double similarity = alike_.least_similarity;
  const Overlap overlap = alike_.most_edits ? Overlap{-1, static_cast<int32_t>(kTrigramsOfEdit * *alike_.most_edits)}
                                            : Overlap{static_cast<float>(similarity / (1 + similarity)), INT32_MAX};
  Candidates found{first_block, std::vector<std::optional<Selection>>(end_block - first_block, Selection())};
  std::array<uint8_t, kBatchRows> flags;
  Selection rows;
  for (size_t i = 0; i < probes.size(); ++i) {
    const Probe& probe = probes[i];
    for (size_t first = entries.starts[probe.bucket], end = entries.starts[probe.bucket + 1]; first < end;
         first += kBatchRows) {
      const size_t count = std::min(end - first, kBatchRows);
      count_work(count);
      vectorised<flag_candidates>(entries, first, count, probe, overlap, flags.data());
      for (const uint8_t* at = flags.data();
           (at = static_cast<const uint8_t*>(std::memchr(at, 1, flags.data() + count - at))) != nullptr; ++at)
        rows.push_back(entries.rows[first + (at - flags.data())]);
    }
    if (i + 1 < probes.size() && probes[i + 1].sketch.row == probe.sketch.row) continue;
    std::ranges::sort(rows);
    for (const uint32_t row : std::span(rows.begin(), std::ranges::unique(rows).begin())) {
      std::optional<Selection>& pairs = found.pairs[row / kBatchRows];
      if (pairs && pairs->size() == kMostListedPairs) pairs.reset();
      if (pairs) pairs->push_back(probe.sketch.row * kBatchRows + row % kBatchRows);
    }
    rows.clear();
  }
  return found;
}

}  // namespace tenon::exec

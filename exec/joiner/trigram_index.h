// Finds the master rows whose text may be like a detail row's. The join's condition decides.
//
// Two texts that are alike have few trigrams apart. So with all trigrams in one order, the rarest first, they share one
// of their first few, and only those are indexed. Each entry has a sketch of its text's trigrams, by which most rows
// that share no more than that one are passed over.
#pragma once

#include "cache/batch_cache.h"
#include "exec/joiner/joiners.h"

namespace tenon::exec {

// The master's blocks are indexed several at a time. An index that has no room goes to a cache file. Thread-safe.
class TrigramIndex {
 public:
  using TextsOfBlock = std::function<Vector(size_t block)>;

  // One detail batch's candidates in some blocks.
  struct Candidates {
    size_t first_block = 0;
    // By block: each is a detail row times kBatchRows, plus a master row. Nothing where so many pairs are alike that
    // all are tried.
    std::vector<std::optional<Selection>> pairs;
  };

  // A text's trigrams, as far as the index needs them.
  struct Sketch {
    std::array<uint64_t, 2> bits;
    uint32_t trigrams;
    uint32_t row;
  };
  struct Probe {
    Sketch sketch;
    uint32_t bucket;
    uint32_t rest;  // the trigrams from this one on
  };

  TrigramIndex(const AlikeColumns& alike, cache::CacheRoom room);

  // Call for each of the master's blocks before anything is looked up.
  void count_trigrams(const Vector& texts);
  // In the order of the rows.
  [[nodiscard]] std::vector<Probe> probes_of(const Vector& texts) const;
  // In the blocks from `first_block` that share its index.
  [[nodiscard]] Candidates find(std::span<const Probe> probes, size_t first_block, size_t block_count,
                                const TextsOfBlock& texts_of);

 private:
  [[nodiscard]] std::vector<uint64_t> trigrams_of(const Vector& texts, size_t row) const;
  [[nodiscard]] Batch index_of(size_t first_block, size_t end_block, const TextsOfBlock& texts_of);

  AlikeColumns alike_;
  size_t blocks_in_index_;
  std::mutex mutex_;
  std::vector<uint32_t> frequencies_;  // by a hash of the trigram
  cache::BatchCache indexes_;          // in the order of their blocks
};

}  // namespace tenon::exec

#pragma once

#include "vector/vector.h"

namespace tenon::connectors::lake {

// A set of a file's row numbers. It keeps only those words of 64 bits that are not empty.
class RowBitmap {
 public:
  // In any order, though ascending rows take the least room.
  void add(uint64_t row) { add_word(row / 64, uint64_t{1} << row % 64); }
  void add_word(uint64_t number, uint64_t bits);
  void add(const RowBitmap& other);
  // Call it after adding, before any of the functions below.
  void finish();

  [[nodiscard]] uint64_t count() const;
  // One past the last row.
  [[nodiscard]] uint64_t end() const;
  [[nodiscard]] size_t byte_size() const { return words_.capacity() * sizeof(Word); }
  // Clears the flag of each row in the set, where the flags start with row `first`. False if it may have cleared none.
  bool clear_flags(uint64_t first, std::span<uint8_t> flags) const;

 private:
  struct Word {
    uint64_t number;
    uint64_t bits;
  };

  std::vector<Word> words_;
};

}  // namespace tenon::connectors::lake

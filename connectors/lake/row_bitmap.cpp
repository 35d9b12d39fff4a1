#include "connectors/lake/row_bitmap.h"

#include <algorithm>
#include <bit>

#include "core/interrupts.h"

namespace tenon::connectors::lake {

void RowBitmap::add_word(uint64_t number, uint64_t bits) {
  count_work();
  if (!words_.empty() && words_.back().number == number) {
    words_.back().bits |= bits;
  } else if (bits != 0) {
    words_.push_back({number, bits});
  }
}

void RowBitmap::add(const RowBitmap& other) {
  for (const Word& word : other.words_) add_word(word.number, word.bits);
}

void RowBitmap::finish() {
  if (std::ranges::is_sorted(words_, {}, &Word::number)) return;
  std::vector<Word> all = std::move(words_);
  words_.clear();
  std::ranges::sort(all, {}, &Word::number);
  for (const Word& word : all) add_word(word.number, word.bits);
}

uint64_t RowBitmap::count() const {
  uint64_t count = 0;
  for (const Word& word : words_) count += std::popcount(word.bits);
  return count;
}

uint64_t RowBitmap::end() const {
  return words_.empty() ? 0 : words_.back().number * 64 + std::bit_width(words_.back().bits);
}

bool RowBitmap::clear_flags(uint64_t first, std::span<uint8_t> flags) const {
  const auto start = std::ranges::lower_bound(words_, first / 64, {}, &Word::number);
  auto word = start;
  for (; word != words_.end() && word->number * 64 < first + flags.size(); ++word) {
    for (uint64_t bits = word->bits; bits != 0; bits &= bits - 1) {
      // A row before the first wraps around, and so lies past the end.
      const uint64_t place = word->number * 64 + std::countr_zero(bits) - first;
      if (place < flags.size()) flags[place] = 0;
    }
  }
  return word != start;
}

}  // namespace tenon::connectors::lake

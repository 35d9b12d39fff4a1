#include "storage/row_set.h"

#include <algorithm>
#include <bit>

namespace tenon::storage {
namespace {

// The bits of the word that starts at row `first` which lie from `begin` to `end`.
uint64_t bits_within(RowId first, RowId begin, RowId end) {
  if (end <= first || begin >= first + 64) return 0;
  const uint64_t from_begin = begin > first ? ~uint64_t{0} << (begin - first) : ~uint64_t{0};
  return end - first < 64 ? from_begin & ((uint64_t{1} << (end - first)) - 1) : from_begin;
}

}  // namespace

bool RowSet::Builder::insert(RowId row) {
  if (last_ == nullptr || last_number_ != row / kPageRows) {
    const auto found = pages_.find(row / kPageRows);
    last_ =
        (found != pages_.end() ? found : pages_.emplace(row / kPageRows, std::make_shared<Page>()).first)->second.get();
    last_number_ = row / kPageRows;
  }
  uint64_t& word = (*last_)[row % kPageRows / 64];
  const bool is_new = (word >> (row % 64) & 1) == 0;
  word |= uint64_t{1} << (row % 64);
  return is_new;
}

RowSet RowSet::Builder::finish() {
  RowSet set(Pages(pages_.begin(), pages_.end()));
  *this = {};
  return set;
}

RowSet RowSet::range(RowId begin, RowId end) {
  Pages pages;
  std::shared_ptr<const Page> full;
  for (uint64_t number = begin / kPageRows; begin < end && number * kPageRows < end; ++number) {
    const RowId first = number * kPageRows;
    const bool is_full = begin <= first && first + kPageRows <= end;
    if (is_full && full) {
      pages.emplace(number, full);
      continue;
    }
    const auto page = std::make_shared<Page>();
    for (size_t word = 0; word < page->size(); ++word) (*page)[word] = bits_within(first + 64 * word, begin, end);
    pages.emplace(number, page);
    if (is_full) full = page;
  }
  return RowSet(std::move(pages));
}

bool RowSet::contains(RowId row) const {
  const auto page = pages_.find(row / kPageRows);
  return page != pages_.end() && ((*page->second)[row % kPageRows / 64] >> (row % 64) & 1) != 0;
}

template <typename Visit>
void RowSet::for_each_word(RowId begin, RowId end, Visit visit) const {
  for (auto page = pages_.lower_bound(begin / kPageRows); page != pages_.end() && page->first * kPageRows < end;
       ++page) {
    const RowId start = page->first * kPageRows;
    for (RowId first = std::max(start, begin / 64 * 64); first < std::min(start + kPageRows, end); first += 64) {
      if (const uint64_t word = (*page->second)[(first - start) / 64])
        visit(first, word & bits_within(first, begin, end));
    }
  }
}

uint64_t RowSet::count(RowId begin, RowId end) const {
  uint64_t count = 0;
  for_each_word(begin, end, [&](RowId /*first*/, uint64_t bits) { count += std::popcount(bits); });
  return count;
}

void RowSet::for_each(RowId begin, RowId end, const std::function<void(RowId)>& visit) const {
  for_each_word(begin, end, [&](RowId first, uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
  });
}

RowSet RowSet::with(const RowSet& other) const {
  Pages pages = pages_;
  for (const auto& [number, added] : other.pages_) {
    std::shared_ptr<const Page>& own = pages.try_emplace(number, added).first->second;
    if (own == added) continue;
    const auto both = std::make_shared<Page>();
    std::ranges::transform(*own, *added, both->begin(), std::bit_or());
    own = both;
  }
  return RowSet(std::move(pages));
}

RowSet RowSet::without(const RowSet& other) const {
  Pages pages;
  for (const auto& [number, own] : pages_) {
    const auto taken = other.pages_.find(number);
    if (taken == other.pages_.end()) {
      pages.emplace_hint(pages.end(), number, own);
    } else if (taken->second != own) {
      const auto rest = std::make_shared<Page>();
      std::ranges::transform(*own, *taken->second, rest->begin(), [](uint64_t a, uint64_t b) { return a & ~b; });
      if (*rest != Page()) pages.emplace_hint(pages.end(), number, *rest == *own ? own : rest);
    }
  }
  return RowSet(std::move(pages));
}

}  // namespace tenon::storage

#include "formats/parquet/text_dictionary.h"

#include "core/memory.h"
#include "vector/hash.h"

namespace tenon::connectors::parquet {

std::string_view TextDictionary::text(uint32_t number) const {
  const uint32_t start = starts_[number] + sizeof(uint32_t);
  return {page_.data() + start, starts_[number + 1] - start};
}

uint32_t TextDictionary::number_of(std::string_view wanted, uint64_t hash) {
  const auto slot_for = [&](uint64_t own, auto is_same) -> uint32_t& {
    size_t place = (own >> 32) & (slots_.size() - 1);
    while (slots_[place] != 0 && !is_same(slots_[place] - 1)) place = (place + 1) & (slots_.size() - 1);
    return slots_[place];
  };
  uint32_t& slot = slot_for(hash, [&](uint32_t number) { return hashes_[number] == hash && text(number) == wanted; });
  if (slot != 0) return slot - 1;
  tenon::append_stored(page_, static_cast<uint32_t>(wanted.size()));
  starts_.push_back((page_ += wanted).size());
  hashes_.push_back(hash);
  slot = size();
  if (3 * size() > slots_.size()) {
    slots_.assign(4 * slots_.size(), 0);
    for (uint32_t number = 0; number < size(); ++number)
      slot_for(hashes_[number], [](uint32_t /*other*/) { return false; }) = number + 1;
  }
  return size() - 1;
}

void TextDictionary::add(const Vector& texts, std::vector<uint32_t>& numbers) {
  std::vector<uint64_t> hashes(texts.size());
  const Vector bytes = texts.flattened().retyped(TypeId::kBytea);
  hash_rows({&bytes, 1}, hashes.size(), hashes.data());
  const Text* values = bytes.data<Text>();
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (!texts.is_null(row)) numbers.push_back(number_of(values[row].view(), hashes[row]));
  }
  added_ += texts.size();
}

bool TextDictionary::pays() const {
  constexpr size_t kMostTexts = 16 * kBatchRows;
  return size() <= kMostTexts && page_.size() <= std::min(2 * kMegabyte, MemoryBudget::limit() / 256) &&
         (size() < kBatchRows / 2 || 20 * size() < 19 * added_);
}

Vector TextDictionary::texts(const Type& type) const {
  Vector all(type, size());
  for (uint32_t number = 0; number < size(); ++number) all.point_to(number, text(number));
  return all;
}

}  // namespace tenon::connectors::parquet

#include "vector/dictionary_memo.h"

#include <utility>

#include "core/vectorised.h"
#include "vector/selection.h"

namespace tenon {
namespace {

constexpr size_t kRowsOfTrial = 64 * kBatchRows;

uint32_t null_code(const Vector& dictionary) { return dictionary.children()->front().size(); }

void add_to_codes(const uint32_t* indexes, const uint8_t* nulls, uint32_t null, size_t size,
                  uint32_t* __restrict codes) {
  for (size_t i = 0; i < size; ++i) {
    const uint32_t index = indexes[i];
    codes[i] = codes[i] * (null + 1) + (nulls[i] != 0 ? null : index);
  }
}

}  // namespace

std::optional<Vector> DictionaryMemo::results_for(std::span<const Vector> inputs, const Type& type, size_t most_bytes,
                                                  const Compute& compute) {
  if (inputs.empty() || (rows_given_ > kRowsOfTrial && 2 * rows_computed_ > rows_given_)) return std::nullopt;
  const size_t bytes_of_code = type.width() + 2;
  size_t code_count = 1;
  for (const Vector& input : inputs) {
    if (input.encoding() != Encoding::kDictionary) return std::nullopt;
    if ((code_count *= null_code(input) + size_t{1}) * bytes_of_code > most_bytes) return std::nullopt;
  }
  const size_t size = inputs[0].size();
  if (size > kBatchRows) return std::nullopt;
  // The entries of a filter's rows are one batch, and will not come again.
  if (!follow(inputs) && 2 * code_count > size) return std::nullopt;
  if (is_known_.empty() || bytes_ > most_bytes) {
    results_ = Vector(type, code_count);
    is_known_.assign(code_count, 0);
    bytes_ = code_count * bytes_of_code;
  }
  const bool are_indexes = inputs.size() == 1 && inputs[0].nulls() == nullptr;
  Selection own_codes(are_indexes ? 0 : size);
  for (const Vector& input : inputs)
    vectorised<add_to_codes>(input.indexes(), null_flags(input), null_code(input), own_codes.size(), own_codes.data());
  const Rows codes = are_indexes ? Rows(inputs[0].indexes(), size) : own_codes;
  add_missing(codes, compute);
  rows_given_ += size;
  return results_.take(codes);
}

bool DictionaryMemo::follow(std::span<const Vector> inputs) {
  const auto is_of = [](const auto& entries, const Vector& input) { return entries.lock() == input.children(); };
  if (std::ranges::equal(entries_, inputs, is_of)) return true;
  is_known_ = {};
  results_ = {};
  entries_.clear();
  for (const Vector& input : inputs) entries_.emplace_back(input.children());
  return false;
}

void DictionaryMemo::add_missing(Rows codes, const Compute& compute) {
  uint8_t are_known = 1;
  for (const uint32_t code : codes) are_known &= is_known_[code];
  if (are_known != 0) return;
  // If the computation throws, nothing is known afterwards.
  std::vector<uint8_t> is_known = std::exchange(is_known_, {});
  Selection rows;
  Selection missing;
  for (uint32_t row = 0; row < codes.size(); ++row) {
    if (std::exchange(is_known[codes[row]], 1) != 0) continue;
    rows.push_back(row);
    missing.push_back(codes[row]);
  }
  const Vector computed = compute(rows).compacted();
  results_.scatter(computed, missing);
  bytes_ += computed.byte_size() - rows.size() * computed.type().width();
  rows_computed_ += rows.size();
  is_known_ = std::move(is_known);
}

}  // namespace tenon

#include "formats/parquet/chunk_writer.h"

#include <cmath>

#include "core/interrupts.h"
#include "formats/parquet/thrift.h"
#include "io/compression.h"
#include "source/value_range.h"
#include "vector/cast.h"
#include "vector/printed.h"

namespace tenon::connectors::parquet {
namespace {

constexpr size_t kPageBytes = 256 * kKilobyte;
constexpr size_t kIndexedPageBytes = 64 * kKilobyte;

bool is_printed(const Type& type) { return type.id == TypeId::kInterval || !type.is_basic(); }

template <typename T>
void append_raw(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// A boolean takes a byte here, and a text has no length.
template <typename T>
void append_stored(std::string& out, const T& value, TypeId id) {
  if constexpr (std::is_same_v<T, Text>) {
    out += value.view();
  } else if constexpr (std::is_same_v<T, int16_t>) {
    append_raw<int32_t>(out, value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    const UInt128 bits = static_cast<UInt128>(value) ^ UInt128 { id == TypeId::kUuid ? 1U : 0U } << 127;
    append_raw(out, __builtin_bswap64(static_cast<uint64_t>(bits >> 64)));
    append_raw(out, __builtin_bswap64(static_cast<uint64_t>(bits)));
  } else {
    append_raw(out, value);
  }
}

std::string packed_bits(std::string_view flags) {
  std::string bits((flags.size() + 7) / 8, '\0');
  for (size_t i = 0; i < flags.size(); ++i) bits[i / 8] = static_cast<char>(bits[i / 8] | flags[i] << (i % 8));
  return bits;
}

void append_run_header(std::string& runs, uint64_t header) {
  for (; header >= 0x80; header >>= 7) runs += static_cast<char>(header | 0x80);
  runs += static_cast<char>(header);
}

// After their length. Levels that take one bit are packed, unless all are equal, and others are runs of equal ones.
std::string encoded_levels(std::string_view levels, bool may_pack) {
  std::string runs;
  if (may_pack && levels.find('\0') != std::string_view::npos) {
    const std::string bits = packed_bits(levels);
    append_run_header(runs, bits.size() * 2 + 1);
    runs += bits;
    levels = {};
  }
  while (!levels.empty()) {
    const size_t length = std::min(levels.find_first_not_of(levels[0]), levels.size());
    append_run_header(runs, length * 2);
    runs += levels[0];
    levels.remove_prefix(length);
  }
  std::string counted;
  append_raw<uint32_t>(counted, runs.size());
  return counted + runs;
}

// The width, and then one packed run.
std::string packed_numbers(std::span<const uint32_t> numbers, size_t distinct) {
  const unsigned width = std::max<unsigned>(std::bit_width(std::max<size_t>(distinct, 1) - 1), 1);
  const size_t groups = (numbers.size() + 7) / 8;
  std::string bytes(1, static_cast<char>(width));
  append_run_header(bytes, groups * 2 + 1);
  const size_t start = bytes.size();
  bytes.resize(start + groups * width + sizeof(uint64_t));
  char* out = bytes.data() + start;
  uint64_t pending = 0;
  unsigned pending_bits = 0;
  for (const uint32_t number : numbers) {
    pending |= uint64_t{number} << pending_bits;
    pending_bits += width;
    std::memcpy(out, &pending, sizeof(pending));
    out += pending_bits / 8;
    pending >>= pending_bits / 8 * 8;
    pending_bits %= 8;
  }
  bytes.resize(start + groups * width);
  return bytes;
}

// The format asks for no NaN, and for the zero that is safe on that side.
std::optional<std::string> encoded_bound(const Value& value, bool is_least) {
  constexpr size_t kLongestText = 128;
  std::string bytes;
  const bool is_usable = visit_storage(value.type(), [&]<typename T>() {
    T stored = value.get<T>();
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(stored)) return false;
      if (stored == 0) stored = is_least ? -T{0} : T{0};
    }
    append_stored(bytes, stored, value.type().id);
    return bytes.size() <= kLongestText;
  });
  return is_usable ? std::optional(bytes) : std::nullopt;
}

}  // namespace

SchemaElement element_for(const Column& column) {
  const Type type = column.type;
  const auto element = [&](Physical physical, Annotation annotation = {}) {
    return SchemaElement{column.name, physical, 16, Repetition::kOptional, 0, annotation};
  };
  switch (type.id) {
    case TypeId::kBoolean: return element(Physical::kBoolean);
    case TypeId::kSmallint: return element(Physical::kInt32, {.kind = Logical::kInteger, .bits = 16});
    case TypeId::kInteger: return element(Physical::kInt32);
    case TypeId::kBigint: return element(Physical::kInt64);
    case TypeId::kNumeric:
      return element(type.storage() == Storage::kInt64 ? Physical::kInt64 : Physical::kFixedBytes,
                     {Logical::kDecimal, type.precision, type.scale});
    case TypeId::kReal: return element(Physical::kFloat);
    case TypeId::kDouble: return element(Physical::kDouble);
    case TypeId::kBytea: return element(Physical::kBytes);
    case TypeId::kDate: return element(Physical::kInt32, {Logical::kDate});
    case TypeId::kTime: return element(Physical::kInt64, {.kind = Logical::kTime, .is_utc = false});
    case TypeId::kTimestamp: return element(Physical::kInt64, {.kind = Logical::kTimestamp, .is_utc = false});
    case TypeId::kTimestampTz: return element(Physical::kInt64, {Logical::kTimestamp});
    case TypeId::kUuid: return element(Physical::kFixedBytes, {Logical::kUuid});
    default: return element(Physical::kBytes, {Logical::kString});
  }
}

void ChunkWriter::add(const Vector& values) {
  if (is_printed(values.type())) return add(printed(values));
  type_ = values.type();
  const size_t bytes = values.byte_size();
  if (values.size() > 1 && bytes > 4 * kPageBytes) {
    add(values.slice(0, values.size() / 2));
    return add(values.slice(values.size() / 2, values.size() - values.size() / 2));
  }
  count_work(bytes);
  if (is_numbering_ && (type_.storage() != Storage::kText || bytes > 4 * kPageBytes || !dictionary_.pays())) {
    end_page();
    is_numbering_ = false;
  }
  const size_t first = definitions_.size();
  definitions_.append(values.size(), '\1');
  if (const uint8_t* nulls = values.nulls())
    std::transform(nulls, nulls + values.size(), &definitions_[first], [](uint8_t is_null) { return is_null ^ 1; });
  is_numbering_ ? dictionary_.add(values, numbers_) : add_plain(values);
  if (values_.size() + numbers_.size() * sizeof(uint32_t) + definitions_.size() >=
      (has_index_ ? kIndexedPageBytes : kPageBytes))
    end_page();
}

void ChunkWriter::add_plain(const Vector& values) {
  widen_bounds(values);
  visit_storage(type_, [&]<typename T>() {
    const std::span<const T> all(values.data<T>(), values.size());
    if constexpr (std::is_same_v<T, Text>) {
      size_t bytes = 0;
      for (size_t row = 0; row < all.size(); ++row)
        bytes += values.is_null(row) ? 0 : sizeof(uint32_t) + all[row].size();
      values_.resize(values_.size() + bytes);
      char* out = values_.data() + values_.size() - bytes;
      for (size_t row = 0; row < all.size(); ++row) {
        if (values.is_null(row)) continue;
        const uint32_t size = all[row].size();
        out = std::copy_n(all[row].data(), size, std::copy_n(reinterpret_cast<const char*>(&size), sizeof(size), out));
      }
    } else if (values.nulls() == nullptr && sizeof(T) != sizeof(int16_t) && sizeof(T) <= sizeof(int64_t)) {
      values_.append(reinterpret_cast<const char*>(all.data()), all.size_bytes());
    } else {
      for (size_t row = 0; row < all.size(); ++row) {
        if (!values.is_null(row)) append_stored(values_, all[row], type_.id);
      }
    }
  });
}

void ChunkWriter::add(const Vector& values, const Levels& levels) {
  if (is_printed(values.type())) return add(printed(values), levels);
  type_ = values.type();
  is_numbering_ = has_index_ = false;
  value_definition_ = static_cast<char>(levels.most_definition + 1);
  widen_bounds(values);
  visit_storage(values.type(), [&]<typename T>() {
    size_t next = 0;
    for (const auto [repetition, definition] : levels.entries) {
      // A page starts with a row.
      if (values_.size() >= 4 * kPageBytes && repetition == 0) end_page();
      if (levels.most_repetition > 0) repetitions_ += static_cast<char>(repetition);
      const size_t row = definition == levels.most_definition ? next++ : SIZE_MAX;
      const bool has_value = row != SIZE_MAX && !values.is_null(row);
      definitions_ += has_value ? value_definition_ : static_cast<char>(definition);
      if (!has_value) continue;
      if constexpr (std::is_same_v<T, Text>) append_raw(values_, values.data<Text>()[row].size());
      append_stored(values_, values.data<T>()[row], type_.id);
      count_turn(row);
    }
  });
  if (values_.size() + definitions_.size() >= kPageBytes) end_page();
}

void ChunkWriter::widen_bounds(const Vector& values) {
  // The format orders texts by their bytes.
  const std::optional<std::pair<Value, Value>> bounds =
      bounds_of(type_.storage() == Storage::kText ? values.retyped(TypeId::kBytea) : values);
  if (!bounds) return;
  for (Bounds* known : {&bounds_, &open_page_bounds_}) {
    if (!*known) *known = bounds;
    if (comes_before(bounds->first, (*known)->first)) (*known)->first = bounds->first;
    if (comes_before((*known)->second, bounds->second)) (*known)->second = bounds->second;
  }
}

std::string ChunkWriter::page_of(PageHeader header, const std::string& plain) {
  const Compression compression = chunk_.compression;
  const Codec codec = compression == Compression::kSnappy ? Codec::kSnappy
                      : compression == Compression::kGzip ? Codec::kGzip
                                                          : Codec::kZstd;
  const std::string packed = compression == Compression::kNone ? plain : compress(codec, plain);
  ThriftWriter out;
  out.int32(1, static_cast<int>(header.kind));
  out.int32(2, header.unpacked_bytes = plain.size());
  out.int32(3, header.packed_bytes = packed.size());
  out.int32(4, static_cast<int32_t>(header.crc.emplace(crc32_of(packed))));
  out.structure(header.kind == PageKind::kData ? 5 : 7, [&] {
    out.int32(1, header.values);
    out.int32(2, static_cast<int>(header.encoding));
    if (header.kind != PageKind::kData) return;
    out.int32(3, static_cast<int>(header.definition_encoding));
    out.int32(4, static_cast<int>(header.repetition_encoding));
  });
  out.int32(PageHeader::kOwnChecksumField, static_cast<int32_t>(header.own_checksum()));
  std::string page = out.finish();
  chunk_.unpacked_bytes += page.size() + plain.size();
  return page += packed;
}

void ChunkWriter::end_page() {
  if (definitions_.empty()) return;
  std::string plain = (repetitions_.empty() ? "" : encoded_levels(repetitions_, false)) +
                      encoded_levels(definitions_, value_definition_ == 1);
  if (!numbers_.empty()) values_ = packed_numbers(numbers_, dictionary_.size());
  if (type_.id == TypeId::kBoolean) values_ = packed_bits(values_);
  const size_t offset = pages_.size();
  pages_ += page_of({.values = static_cast<uint32_t>(definitions_.size()),
                     .encoding = numbers_.empty() ? Encoding::kPlain : Encoding::kDictionary},
                    plain += values_);
  const uint64_t nulls = definitions_.size() - std::ranges::count(definitions_, value_definition_);
  if (has_index_) {
    index_.push_back({offset, pages_.size() - offset, chunk_.values, nulls == definitions_.size(), nulls});
    page_bounds_.push_back(open_page_bounds_);
  }
  open_page_bounds_.reset();
  ++(numbers_.empty() ? chunk_.plain_pages : *chunk_.numbered_pages);
  chunk_.values += definitions_.size();
  *chunk_.nulls += nulls;
  definitions_.clear();
  repetitions_.clear();
  values_.clear();
  numbers_.clear();
}

// A page of numbered texts takes the bounds of the dictionary, which were the last to be seen.
bool ChunkWriter::bound_pages() {
  std::vector<std::pair<Value, Value>> all;
  for (size_t i = 0; i < index_.size(); ++i) {
    if (index_[i].is_all_null) continue;
    const Bounds& bounds = page_bounds_[i] ? page_bounds_[i] : open_page_bounds_;
    const std::optional<std::string> least = bounds ? encoded_bound(bounds->first, true) : std::nullopt;
    const std::optional<std::string> greatest = bounds ? encoded_bound(bounds->second, false) : std::nullopt;
    if (!least || !greatest) return false;
    std::tie(index_[i].least, index_[i].greatest) = std::pair(*least, *greatest);
    all.push_back(*bounds);
  }
  return all.size() > 1 && !type_.is_float() &&
         (comes_before(all.front().second, all.back().first) || comes_before(all.back().second, all.front().first));
}

ChunkWriter::Finished ChunkWriter::finish() {
  end_page();
  if (dictionary_.size() > 0) {
    const std::string page = page_of(
        {.kind = PageKind::kDictionary, .values = static_cast<uint32_t>(dictionary_.size())}, dictionary_.page());
    pages_.insert(0, page);
    chunk_.dictionary_bytes = page.size();
    if (is_numbering_) chunk_.distinct = dictionary_.size();
    widen_bounds(dictionary_.texts(type_));
  }
  chunk_.packed_bytes = pages_.size();
  if (bounds_) {
    chunk_.least = encoded_bound(bounds_->first, true);
    chunk_.greatest = encoded_bound(bounds_->second, false);
  }
  for (IndexedPage& page : index_) page.offset += chunk_.dictionary_bytes;
  const bool has_useful_bounds = bound_pages();
  return {std::move(pages_), std::move(chunk_), std::move(index_), has_useful_bounds};
}

}  // namespace tenon::connectors::parquet

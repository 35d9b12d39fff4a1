#include "formats/parquet/leaf_reader.h"

#include <bit>
#include <utility>

#include "core/vectorised.h"

namespace tenon::connectors::parquet {
namespace {

// The oldest files pack levels from each byte's top bit. The result is the same levels as runs of one.
std::string as_runs(std::string_view packed, size_t count, unsigned width) {
  std::string runs;
  for (size_t bit = 0; runs.size() < 2 * count;) {
    int level = 0;
    for (unsigned i = 0; i < width; ++i, ++bit) level = level * 2 + (packed[bit / 8] >> (7 - bit % 8) & 1);
    (runs += '\2') += static_cast<char>(level);
  }
  return runs + std::string(kPagePadding, '\0');
}

uint32_t largest_of(Rows indexes) {
  uint32_t largest = 0;
  for (const uint32_t index : indexes) largest = std::max(largest, index);
  return largest;
}

using BatchOfIndexes = std::array<uint32_t, kBatchRows + kSlackValues>;

std::shared_ptr<uint32_t[]> room_for_indexes(size_t count) {
  return std::make_shared_for_overwrite<uint32_t[]>(count + kSlackValues);
}

// Where each row's value lies among the values. True if some row has none.
bool find_places(const PresentRows& present, Rows rows, uint32_t* __restrict places, uint8_t* __restrict nulls) {
  const auto last = static_cast<uint32_t>(present.count() - 1);
  uint8_t has_nulls = 0;
#pragma clang loop vectorize(disable)
  for (size_t i = 0; i < rows.size(); ++i) {
    places[i] = std::min(present.before(rows[i]), last);
    has_nulls |= nulls[i] = present.has(rows[i]) ? 0 : 1;
  }
  return has_nulls != 0;
}

}  // namespace

uint64_t LeafReader::start_page(uint64_t skipped) {
  page_ = {};
  decoder_ = nullptr;
  indexes_.reset();
  require(unread_ > 0, "a column has fewer values than its row group has rows");
  if (const uint64_t passed = pages_.pass_over(std::min(skipped, unread_))) {
    unread_ -= passed;
    return passed;
  }
  const PageHeader& header = pages_.next_header();
  if (header.kind == PageKind::kDictionary) read_dictionary(pages_, header);
  if (header.kind != PageKind::kData && header.kind != PageKind::kDataV2) return 0;
  require(header.values <= unread_, "a column has more values than it says");
  unread_ -= header.values;
  if (header.values <= skipped) return header.values;
  open_data(header);
  return 0;
}

void LeafReader::read_dictionary(Pages& pages, const PageHeader& header) {
  const Pages::Content content = pages.read_content();
  require(header.values <= content.bytes.size() * 8, "a page ends early");
  dictionary_memory_.resize(header.values * leaf_.type.width());
  const Vector stored =
      make_decoder(leaf_, Encoding::kPlain, content.bytes, content.owner)(header.values, std::nullopt);
  dictionary_ = Vector::as_children({to_logical(leaf_, stored)});
}

RleDecoder LeafReader::take_levels(std::string_view& bytes, const PageHeader& header, bool is_definition) {
  const unsigned width = std::bit_width(is_definition ? leaf_.definition : leaf_.depth);
  if (header.kind == PageKind::kDataV2)
    return {take_bytes(bytes, is_definition ? header.definition_bytes : header.repetition_bytes), width};
  if (width == 0) return {};
  const Encoding encoding = is_definition ? header.definition_encoding : header.repetition_encoding;
  if (encoding == Encoding::kRle) return {take_counted(bytes), width};
  require(encoding == Encoding::kBitPacked, "a page's levels have an encoding that levels cannot have");
  std::string& runs = repacked_levels_[is_definition ? 1 : 0];
  runs = as_runs(take_bytes(bytes, (uint64_t{header.values} * width + 7) / 8), header.values, width);
  return {std::string_view(runs).substr(0, runs.size() - kPagePadding), width};
}

void LeafReader::open_data(const PageHeader& header) {
  page_ = pages_.read_content();
  repetitions_ = take_levels(page_.bytes, header, false);
  definitions_ = take_levels(page_.bytes, header, true);
  encoding_ = header.encoding;
  left_in_page_ = header.values;
  if (!has_indexes() || !at_dictionary_) return;
  if (const PageHeader& first = at_dictionary_->next_header(); first.kind == PageKind::kDictionary)
    read_dictionary(*at_dictionary_, first);
  at_dictionary_.reset();
}

bool LeafReader::has_indexes() const {
  return encoding_ == Encoding::kDictionary || encoding_ == Encoding::kPlainDictionary;
}

RleDecoder& LeafReader::indexes() {
  if (!indexes_) {
    const auto width = static_cast<uint8_t>(take_bytes(page_.bytes, 1)[0]);
    indexes_.emplace(page_.bytes, width);
  }
  return *indexes_;
}

Vector LeafReader::entries_at(Vector::Indexes indexes, size_t size) const {
  require(dictionary_ && vectorised<largest_of>({indexes.get(), size}) < dictionary_->front().size(),
          "a value is not in its dictionary");
  return {leaf_.type, size, tenon::Encoding::kDictionary, dictionary_, std::move(indexes)};
}

Vector LeafReader::read_values(size_t count, std::optional<Rows> picks) {
  // To find one index takes about as long as to unpack so many.
  constexpr size_t kUnpackedForOne = 12;
  if (!has_indexes()) {
    if (!decoder_) decoder_ = make_decoder(leaf_, encoding_, page_.bytes, page_.owner);
    return to_logical(leaf_, decoder_(count, picks));
  }
  const size_t size = picks ? picks->size() : count;
  std::shared_ptr<uint32_t[]> chosen = room_for_indexes(size);
  if (!picks) {
    indexes().read(count, chosen.get());
  } else if (size * kUnpackedForOne < count) {
    indexes().read_at(count, *picks, chosen.get());
  } else {
    BatchOfIndexes all;
    indexes().read(count, all.data());
    std::ranges::transform(*picks, chosen.get(), [&](uint32_t row) { return all[row]; });
  }
  return entries_at(std::move(chosen), size);
}

// A NULL borrows the next value, or the last.
Vector LeafReader::read_with_nulls(const PresentRows& present, size_t count) {
  BatchOfIndexes own;
  has_indexes() ? indexes().read(present.count(), own.data())
                : void(std::ranges::copy(all_rows(present.count()), own.data()));
  std::fill_n(&own[present.count()], kSlackValues, own[present.count() - 1]);
  std::shared_ptr<uint32_t[]> by_row = room_for_indexes(count);
  present.spread(own.data(), count, by_row.get());
  Vector values =
      has_indexes() ? entries_at(std::move(by_row), count) : read_values(present.count(), Rows(by_row.get(), count));
  present.mark_nulls(count, values.mutable_nulls());
  return values;
}

Vector LeafReader::read_in_page(size_t count, std::optional<Rows> rows) {
  left_in_page_ -= count;
  if (leaf_.definition == 0 || definitions_.skip_run_of(1, count)) return read_values(count, rows);
  const PresentRows present = definitions_.read_present(count);
  if (present.count() == count) return read_values(count, rows);
  if (present.count() == 0 || leaf_.annotation.kind == Logical::kAlwaysNull)
    return Vector::all_null(leaf_.type, rows ? rows->size() : count);
  if (!rows) return read_with_nulls(present, count);
  std::array<uint32_t, kBatchRows> places;
  std::array<uint8_t, kBatchRows> nulls;
  const bool has_nulls = vectorised<find_places>(present, *rows, places.data(), nulls.data());
  Vector values = read_values(present.count(), Rows(places.data(), rows->size()));
  if (has_nulls) std::copy_n(nulls.data(), rows->size(), values.mutable_nulls());
  return values;
}

Vector LeafReader::read(size_t count, std::optional<Rows> rows) {
  std::vector<Vector> parts;
  for (size_t done = 0; done < count;) {
    while (left_in_page_ == 0) start_page();
    const size_t size = std::min<size_t>(count - done, left_in_page_);
    if (size == count) return read_in_page(count, rows);
    Selection own;
    for (const uint32_t row : rows.value_or(Rows())) {
      if (row >= done && row < done + size) own.push_back(row - done);
    }
    parts.push_back(read_in_page(size, rows ? std::optional<Rows>(own) : std::nullopt));
    done += size;
  }
  return Vector::concatenate(leaf_.type, parts);
}

void LeafReader::skip(uint64_t count) {
  while (count > 0) {
    if (left_in_page_ == 0) {
      count -= start_page(count);
    } else if (left_in_page_ <= count) {
      count -= std::exchange(left_in_page_, 0);
    } else {
      const size_t size = std::min<uint64_t>(count, kBatchRows);
      static_cast<void>(read_in_page(size, Rows()));
      count -= size;
    }
  }
}

LeafReader::Entries LeafReader::read_entries() {
  while (left_in_page_ == 0 && unread_ > 0) start_page();
  const size_t count = std::min<size_t>(left_in_page_, kBatchRows);
  left_in_page_ -= count;
  Entries entries{leaf_.depth > 0 ? repetitions_.read(count) : Selection(count),
                  leaf_.definition > 0 ? definitions_.read(count) : Selection(count)};
  const size_t present = std::count(entries.definition.begin(), entries.definition.end(), leaf_.definition);
  if (present > 0) entries.values = read_values(present, std::nullopt);
  return entries;
}

}  // namespace tenon::connectors::parquet

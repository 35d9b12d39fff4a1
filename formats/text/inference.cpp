#include "formats/text/inference.h"

#include "formats/text/convert.h"
#include "formats/text/evidence.h"
#include "formats/text/margins.h"
#include "formats/text/morsels.h"

namespace tenon::connectors::text {
namespace {

// The value that some column shows, if none shows another.
template <typename T>
std::optional<T> undisputed(std::span<const Evidence> columns, std::optional<T> (Evidence::*shown)() const) {
  std::optional<T> found;
  for (const Evidence& column : columns) {
    const std::optional<T> own = (column.*shown)();
    if (own && found.value_or(*own) != *own) return std::nullopt;
    if (own) found = own;
  }
  return found;
}

Evidence weigh(const RecordFile& source, const Sample& sample, const TextOptions& options, const ColumnFormat& format) {
  Evidence evidence(format, options.decimal_mark, options.may_group_digits, source.layout.headings[format.field]);
  if (!source.surveyed.empty()) {
    for (const Witness& witness : source.surveyed[format.field].witnesses) evidence.add(witness.cell(), witness.offset);
  }
  std::string scratch;
  for (const std::unique_ptr<Chunk>& piece : sample.pieces()) {
    for (const uint32_t record : piece->rows()) {
      if (evidence.is_settled()) return evidence;
      evidence.add(piece->cell(record, format.field, scratch), piece->offset_of(record));
    }
  }
  return evidence;
}

std::vector<Witness> misfits_in(const Chunk& chunk, const ColumnFormat& format) {
  constexpr size_t kEnough = 64;
  const Rows rows = chunk.rows();
  Selection bad;
  for (size_t first = 0; first < rows.size() && bad.empty(); first += kBatchRows)
    check_column(chunk, rows.subspan(first, std::min(kBatchRows, rows.size() - first)), format, &bad);
  std::vector<Witness> found;
  std::string scratch;
  for (const uint32_t record : Rows(bad).first(std::min(bad.size(), kEnough))) {
    const Cell cell = chunk.cell(record, format.field, scratch);
    found.push_back({std::string(cell.text.substr(0, kKilobyte)), cell.kind, chunk.offset_of(record)});
  }
  return found;
}

}  // namespace

std::vector<Witness> infer_formats(const RecordFile& source, const Sample& sample, const Misfits& misfits,
                                   const TextOptions& options, std::span<ColumnFormat> formats) {
  std::vector<Evidence> columns;
  columns.reserve(formats.size());
  for (ColumnFormat& format : formats) {
    format.nulls = options.nulls;
    format.dates = options.dates;
    columns.push_back(weigh(source, sample, options, format));
  }
  // Only the sample counts here, or one column's type would depend on which others have been checked.
  const NumberConventions conventions{
      .decimal_mark = options.decimal_mark ? options.decimal_mark : undisputed<char>(columns, &Evidence::shown_mark),
      .mark_is_given = options.decimal_mark.has_value(),
      .has_thousands_points = std::ranges::any_of(columns, &Evidence::shows_thousands_points),
      .delimiter = source.delimiter,
      .date_order = undisputed<DateOrder>(columns, &Evidence::shown_order)};
  std::vector<Witness> reasons;
  for (size_t i = 0; i < formats.size(); ++i) {
    if (formats[i].field < misfits.size()) {
      for (const Witness& misfit : misfits[formats[i].field]) columns[i].add(misfit.cell(), misfit.offset);
    }
    reasons.push_back(columns[i].settle(conventions, formats[i]));
  }
  return reasons;
}

std::optional<DateOrder> search_date_order(const RecordFile& source, const ColumnFormat& format) {
  std::mutex mutex;
  std::optional<std::pair<uint64_t, DateOrder>> first;
  pass_over(source, {{&format.field, 1}, [&](Chunk& chunk, uint64_t morsel) {
                       chunk.list_rows();
                       std::string scratch;
                       for (const uint32_t record : chunk.rows()) {
                         const Cell cell = chunk.cell(record, format.field, scratch);
                         const auto order = read_moment(cell.text, {}, format.traits.is_inferred).only_order();
                         if (!order) continue;
                         const std::scoped_lock lock(mutex);
                         if (!first || morsel < first->first) first.emplace(morsel, *order);
                         return false;
                       }
                       return true;
                     }});
  return first ? std::optional(first->second) : std::nullopt;
}

Misfits search_misfits(const RecordFile& source, std::span<const ColumnFormat> formats,
                       const std::function<void(const File&)>& at_end, bool* shows_margin) {
  std::vector<uint32_t> fields;
  for (const ColumnFormat& format : formats) fields.push_back(format.field);
  std::mutex mutex;
  Misfits found(formats.size());
  std::vector<uint64_t> morsels(formats.size(), UINT64_MAX);
  const auto visit = [&](Chunk& chunk, uint64_t morsel) {
    chunk.list_rows();
    const bool shows = shows_margin != nullptr && chunk.may_hold_totals() && shows_margins(chunk, source.layout, false);
    std::unique_lock lock(mutex);
    if (shows) *shows_margin = true;
    for (size_t i = 0; i < formats.size(); ++i) {
      if (morsels[i] < morsel) continue;
      lock.unlock();
      std::vector<Witness> own = misfits_in(chunk, formats[i]);
      lock.lock();
      if (own.empty() || morsels[i] < morsel) continue;
      morsels[i] = morsel;
      found[i] = std::move(own);
    }
    return at_end || std::ranges::count(morsels, UINT64_MAX) > 0;
  };
  pass_over(source, {fields, visit, at_end});
  return found;
}

}  // namespace tenon::connectors::text

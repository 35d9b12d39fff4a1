// A column starts with every candidate spelling, and each value strikes out those that it does not fit.
#include "connectors/csv/inference.h"

#include <cmath>
#include "connectors/csv/convert.h"

namespace tenon::connectors::csv {
namespace {

using Candidates = unsigned;
constexpr Candidates kBoolean = 1;
constexpr Candidates kInteger = 2;
constexpr Candidates kPoint = 4;          // 1234.5
constexpr Candidates kComma = 8;          // 1234,5
constexpr Candidates kGroupedPoint = 16;  // 1,234.5
constexpr Candidates kGroupedComma = 32;  // 1.234,5
constexpr Candidates kMonthFirst = 64;
constexpr Candidates kDayFirst = 128;
constexpr Candidates kFloats = kPoint | kComma | kGroupedPoint | kGroupedComma;
constexpr Candidates kDates = kMonthFirst | kDayFirst;

constexpr std::pair<Candidates, NumberStyle> kStyles[] = {
    {kPoint, {'.', false}}, {kComma, {',', false}}, {kGroupedPoint, {'.', true}}, {kGroupedComma, {',', true}}};

class Evidence {
 public:
  Evidence(const Sample& sample, const ColumnFormat& format, Candidates allowed) : format_(format), left_(allowed) {
    std::string scratch;
    for (const Sample::Piece& piece : sample.pieces()) {
      for (size_t i = 0; i < piece.records.size() && left_ != 0; ++i) {
        const Cell cell = piece.chunk.cell(piece.records[i] + format.field, scratch);
        if (format.is_null(cell, true)) continue;
        // A bad value in a declared column says nothing about the others.
        if (const Candidates fits = fitting(cell.text); fits != 0 || format.inferred) left_ = fits;
      }
    }
    if (!has_value_) left_ = 0;
  }

  [[nodiscard]] bool allows(Candidates any) const { return (left_ & any) != 0; }
  [[nodiscard]] bool shows_decimal_comma() const { return allows(kFloats) && !allows(kPoint | kGroupedPoint); }
  [[nodiscard]] bool shows_decimal_point() const { return allows(kFloats) && !allows(kComma | kGroupedComma); }
  [[nodiscard]] bool shows_order(Candidates order) const { return (left_ & kDates) == order; }
  [[nodiscard]] bool has_time() const { return has_time_; }
  [[nodiscard]] bool has_ambiguous_date() const { return has_ambiguous_date_; }
  [[nodiscard]] bool has_point() const { return has_point_; }
  [[nodiscard]] bool has_comma() const { return has_comma_; }

 private:
  Candidates fitting(std::string_view text) {
    constexpr int64_t kExactInDouble = int64_t{1} << 53;
    Candidates fits = 0;
    if (const auto integer =
            allows(kInteger | kFloats) ? read_integer(trim_blanks(text), format_.inferred) : std::nullopt) {
      has_value_ = true;
      return left_ & (*integer > -kExactInDouble && *integer < kExactInDouble ? kInteger | kFloats : kInteger);
    }
    if (allows(kBoolean) && read_boolean(text, true).has_value()) {
      has_value_ = true;
      return kBoolean;
    }
    for (const auto& [candidate, style] : kStyles) {
      const auto plain = allows(candidate) ? plain_number(text, style, scratch_) : std::nullopt;
      const auto value = plain ? read_double(*plain, format_.inferred) : std::nullopt;
      if (!value) continue;
      fits |= candidate;
      has_value_ |= std::isfinite(*value);  // Nan and Inf alone may be names
      has_point_ = has_point_ || text.find('.') != std::string_view::npos;
      has_comma_ = has_comma_ || text.find(',') != std::string_view::npos;
    }
    if (allows(kDates)) {
      const Moment moment = read_moment(text, format_);
      fits |= left_ & ((moment.month_first ? kMonthFirst : 0) | (moment.day_first ? kDayFirst : 0));
      has_value_ |= moment.either().has_value();
      has_time_ |= moment.has_time;
      has_ambiguous_date_ |= moment.is_ambiguous();
    }
    return fits;
  }

  const ColumnFormat& format_;
  Candidates left_;
  bool has_value_ = false;
  bool has_time_ = false;
  bool has_ambiguous_date_ = false;
  bool has_point_ = false;
  bool has_comma_ = false;
  std::string scratch_;
};

Candidates candidates_for(const ColumnFormat& format, const Layout& layout, const CsvOptions& options) {
  Candidates floats = kFloats;
  if (options.decimal_mark == ',') {
    floats = kComma | kGroupedComma;
  } else if (options.decimal_mark == '.' || (layout.dialect.delimiter == ',' && !layout.is_grid)) {
    floats = kPoint | kGroupedPoint;
  }
  if (format.inferred && !layout.only_strings.empty() && layout.only_strings[format.field - layout.first_field])
    return kDates;
  if (format.inferred) return kBoolean | kInteger | floats | kDates;
  const Type type = format.column.type;
  if (type.is_any_number()) return floats;
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz ? kDates : 0;
}

// What the columns show together.
struct Habits {
  std::optional<char> decimal_mark;  // given, or shown by some column and contradicted by none
  bool mark_is_given = false;
  char delimiter = ',';
  std::optional<DateOrder> date_order;
};

// False where the values are more likely lists or codes than numbers.
bool choose_number_style(const Evidence& evidence, const Habits& habits, ColumnFormat& format) {
  const char usual_mark = habits.decimal_mark.value_or(habits.delimiter == ';' && evidence.has_comma() ? ',' : '.');
  const char mark = evidence.shows_decimal_comma() ? ',' : evidence.shows_decimal_point() ? '.' : usual_mark;
  const bool grouped = evidence.allows(kFloats) && !evidence.allows(mark == ',' ? kComma : kPoint);
  format.number_style = {mark, grouped || habits.mark_is_given};
  if (!grouped || habits.mark_is_given || (mark == ',' ? evidence.has_comma() : evidence.has_point())) return true;
  // Every mark seems to set apart thousands, as in 1.234. That is in doubt if it could as well mark decimals.
  format.mark_in_doubt = evidence.allows(kPoint | kComma);
  return format.mark_in_doubt;
}

void choose_format(const Evidence& evidence, const Habits& habits, ColumnFormat& format) {
  const bool is_number = choose_number_style(evidence, habits, format);
  TypeId type = TypeId::kText;
  if (evidence.allows(kBoolean)) {
    type = TypeId::kBoolean;
  } else if (evidence.allows(kInteger)) {
    type = TypeId::kBigint;
  } else if (evidence.allows(kFloats) && is_number) {
    type = TypeId::kDouble;
  } else if (evidence.allows(kDates)) {
    type = evidence.has_time() ? TypeId::kTimestamp : TypeId::kDate;
    if (evidence.shows_order(kMonthFirst)) format.date_order = DateOrder::kMonthFirst;
    if (evidence.shows_order(kDayFirst)) format.date_order = DateOrder::kDayFirst;
    if (!format.date_order) format.date_order = habits.date_order;
    format.order_in_doubt = !format.date_order && evidence.has_ambiguous_date();
  }
  if (format.inferred) format.column.type = type;
}

// One of two values, if some column shows it and none shows the other.
template <typename T, typename Shows>
std::optional<T> undisputed(std::span<const Evidence> columns, T one, T other, Shows shows) {
  const auto is_shown = [&](T value) {
    return std::any_of(columns.begin(), columns.end(), [&](const Evidence& column) { return shows(column, value); });
  };
  if (is_shown(one) == is_shown(other)) return std::nullopt;
  return is_shown(one) ? one : other;
}

}  // namespace

void for_each_chunk(const FilePass& pass, const std::function<bool(const Chunk&, Rows records)>& visit) {
  constexpr size_t kStepBytes = 256 * kKilobyte;
  const auto memory = std::make_shared<MemoryAccount>(fmt::format("checking file \"{}\"", pass.file.name()));
  Chunk chunk(pass.file, pass.layout.dialect, *memory);
  Selection records;
  for (uint64_t start = pass.layout.data_start; start < pass.file.size(); start = chunk.next_start()) {
    if (pass.cancellation != nullptr) pass.cancellation->check();
    chunk.read(start, start + kStepBytes);
    chunk.index_from(start);
    if (!chunk.finish_last_record()) chunk.throw_unfinished();
    records.clear();
    if (const uint32_t width = pass.layout.width(); chunk.is_regular(width)) {
      for (uint32_t field = 0; field < chunk.field_count(); field += width) records.push_back(field);
    } else {
      collect_records(chunk, width, records);
    }
    if (!visit(chunk, Rows(records))) return;
  }
}

void infer_formats(const Sample& sample, const Layout& layout, const CsvOptions& options,
                   std::span<ColumnFormat> formats) {
  std::vector<Evidence> columns;
  for (ColumnFormat& format : formats) {
    format.nulls = options.nulls;
    format.date_order = options.date_order;
    columns.emplace_back(sample, format, candidates_for(format, layout, options));
  }
  const auto shows_mark = [](const Evidence& column, char mark) {
    return mark == ',' ? column.shows_decimal_comma() : column.shows_decimal_point();
  };
  const auto shows_order = [](const Evidence& column, DateOrder order) {
    return column.shows_order(order == DateOrder::kDayFirst ? kDayFirst : kMonthFirst);
  };
  const Habits habits{
      .decimal_mark = options.decimal_mark ? options.decimal_mark : undisputed<char>(columns, ',', '.', shows_mark),
      .mark_is_given = options.decimal_mark.has_value(),
      .delimiter = layout.dialect.delimiter,
      .date_order = undisputed<DateOrder>(columns, DateOrder::kDayFirst, DateOrder::kMonthFirst, shows_order)};
  for (size_t i = 0; i < formats.size(); ++i) {
    ColumnFormat& format = formats[i];
    choose_format(columns[i], habits, format);
    if (format.inferred && !layout.is_json.empty() && layout.is_json[format.field - layout.first_field])
      format.column.type = TypeId::kJson;
  }
}

bool has_no_value(const Sample& sample, uint32_t field) {
  std::string scratch;
  for (const Sample::Piece& piece : sample.pieces()) {
    for (const uint32_t record : piece.records) {
      if (!piece.chunk.cell(record + field, scratch).text.empty()) return false;
    }
  }
  return true;
}

std::optional<DateOrder> search_date_order(const FilePass& pass, const ColumnFormat& format) {
  std::optional<DateOrder> order;
  std::string scratch;
  for_each_chunk(pass, [&](const Chunk& chunk, Rows records) {
    for (size_t i = 0; i < records.size() && !order; ++i)
      order = read_moment(chunk.cell(records[i] + format.field, scratch).text, format).only_order();
    return !order;
  });
  return order;
}

std::vector<std::optional<uint64_t>> search_odd_records(const FilePass& pass, std::span<const ColumnFormat> formats) {
  std::vector<std::optional<uint64_t>> offsets(formats.size());
  for_each_chunk(pass, [&](const Chunk& chunk, Rows records) {
    for (size_t first = 0; first < records.size(); first += kBatchRows) {
      for (size_t i = 0; i < formats.size(); ++i) {
        if (offsets[i]) continue;
        Selection bad;
        static_cast<void>(convert_column(chunk, records.subspan(first, std::min(kBatchRows, records.size() - first)),
                                         formats[i], &bad));
        if (!bad.empty()) offsets[i] = chunk.offset_of(bad[0]);
      }
    }
    return std::count(offsets.begin(), offsets.end(), std::nullopt) > 0;
  });
  return offsets;
}

}  // namespace tenon::connectors::csv

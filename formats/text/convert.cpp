// Turns cells into values. Each type has a tight loop for its commonest spelling, and a careful path for the rest.
#include "formats/text/convert.h"

#include "core/error.h"
#include "core/names.h"
#include "core/vectorised.h"
#include "formats/text/fast_values.h"
#include "formats/text/lines.h"
#include "source/source_names.h"
#include "types/decimal/small.h"
#include "types/json/from_json.h"
#include "types/numbers/scaled.h"
#include "vector/cast.h"

namespace tenon::connectors::text {
namespace {

template <typename T, typename Wide>
std::optional<T> narrowed(std::optional<Wide> value) {
  return value && static_cast<T>(*value) == *value ? std::optional(static_cast<T>(*value)) : std::nullopt;
}

// The CR of CR LF may follow a record's last field.
template <bool kIsLast>
[[gnu::always_inline]] inline std::string_view field_at(const Bounds& bounds, uint32_t record) {
  const char* begin = bounds.data + bounds.around[record] + 1;
  const char* end = bounds.data + bounds.around[size_t{record} + 1];
  if (kIsLast && end[-1] == '\r' && end > begin) --end;
  return {begin, end};
}

// Lists in `left` the rows that `quick` refuses, and counts them.
template <bool kIsLast, typename Quick, typename T>
[[gnu::flatten, gnu::noinline]] size_t read_quickly(const Bounds bounds, const Rows records, const Quick quick,
                                                    T* __restrict values, uint32_t* __restrict left) {
  size_t left_count = 0;
  for (size_t row = 0; row < records.size(); ++row) {
    if (!quick(field_at<kIsLast>(bounds, records[row]), values[row])) [[unlikely]]
      left[left_count++] = static_cast<uint32_t>(row);
  }
  return left_count;
}

// A reader of any field, with one of short fields that is tried first.
template <typename Short, typename Rest>
struct InBulk {
  InBulk(Short first, Rest second) : read_short(first), read_rest(second) {}

  Short read_short;
  Rest read_rest;

  template <typename T>
  bool operator()(std::string_view text, T& value) const {
    return read_short(fast::ShortField::of(text), value) || read_rest(text, value);
  }
};

struct ShortFields {
  static constexpr size_t kMost = 256;

  uint64_t heads[kMost];
  uint64_t tails[kMost];
  uint64_t sizes[kMost];
};

// Counts those that it refuses.
template <typename Short, typename T>
size_t read_short_fields(const ShortFields& fields, size_t count, const Short read, T* __restrict values,
                         uint8_t* __restrict is_refused) {
  size_t refused = 0;
  for (size_t i = 0; i < count; ++i) {
    T value{};
    const bool is_read = read(fast::ShortField{fields.heads[i], fields.tails[i], fields.sizes[i]}, value);
    values[i] = value;
    is_refused[i] = is_read ? 0 : 1;
    refused += is_read ? 0 : 1;
  }
  return refused;
}

// Fetching the fields apart from reading them lets that be done in vectors.
template <bool kIsLast, typename Short, typename Rest, typename T>
[[gnu::noinline]] size_t read_quickly(const Bounds bounds, const Rows records, const InBulk<Short, Rest> quick,
                                      T* __restrict values, uint32_t* __restrict left) {
  const auto is_short = [&](size_t row) {
    return quick.read_short(fast::ShortField::of(field_at<kIsLast>(bounds, records[row])), values[row]);
  };
  if (!is_short(0) && !is_short(records.size() / 2)) {
    const auto read_any = [quick](std::string_view text, T& value) {
      return quick.read_rest(text, value) || quick.read_short(fast::ShortField::of(text), value);
    };
    return read_quickly<kIsLast>(bounds, records, read_any, values, left);
  }
  size_t left_count = 0;
  ShortFields fields;
  uint8_t is_refused[ShortFields::kMost];
  for (size_t first = 0; first < records.size(); first += ShortFields::kMost) {
    const size_t count = std::min(ShortFields::kMost, records.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const auto [head, tail, size] = fast::ShortField::of(field_at<kIsLast>(bounds, records[first + i]));
      fields.heads[i] = head;
      fields.tails[i] = tail;
      fields.sizes[i] = size;
    }
    if (vectorised<read_short_fields<Short, T>>(fields, count, quick.read_short, values + first, is_refused) == 0)
      continue;
    for (size_t row = first; row < first + count; ++row) {
      if (is_refused[row - first] != 0 && !quick.read_rest(field_at<kIsLast>(bounds, records[row]), values[row]))
        left[left_count++] = static_cast<uint32_t>(row);
    }
  }
  return left_count;
}

// Of a field that may be within quotes.
[[gnu::always_inline]] inline std::string_view within(std::string_view field, char quote) {
  const bool is_quoted = field.size() >= 2 && field.front() == quote && field.back() == quote;
  return is_quoted ? std::string_view(field.data() + 1, field.size() - 2) : field;
}

// A list or an object as PostgreSQL spells an array or a row. One that does not fit stays as it is, to be refused.
void spell_as_literal(const Type& type, std::string_view json, std::string& literal) {
  try {
    std::string stored;
    RecordFiller(*JsonForm::of(TypeId::kJson), {}).append_value(stored, type, json, {});
    type.operations().print(type, stored, {}, literal);
  } catch (const Error&) {
    literal = "JSON " + std::string(json);
  }
}

class Converter {
 public:
  Converter(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records)
      : chunk_(chunk),
        records_(records),
        format_(format),
        type_(format.column.type),
        is_inferred_(format.traits.is_inferred),
        bounds_(chunk.bounds(format.field)),
        bad_records_(bad_records) {}

  Vector convert() {
    switch (type_.id) {
      case TypeId::kBoolean: return booleans();
      case TypeId::kSmallint: return integers<int16_t>();
      case TypeId::kInteger: return integers<int32_t>();
      case TypeId::kBigint: return integers<int64_t>();
      case TypeId::kNumeric: return type_.storage() == Storage::kInt64 ? numerics<int64_t>() : numerics<Int128>();
      case TypeId::kPlainNumeric: return plain_numerics();
      case TypeId::kReal: return reals();
      case TypeId::kDouble: return doubles();
      case TypeId::kDate: return dates();
      case TypeId::kTimestamp:
      case TypeId::kTimestampTz: return timestamps();
      case TypeId::kText: return format_.traits.is_untyped ? respelled_texts() : texts();
      case TypeId::kJson: return bounds_.has_compact_json ? compact_json() : through_cast();
      default: return through_cast();
    }
  }

 private:
  [[nodiscard]] bool may_read_quickly() const {
    return format_.nulls.empty() && !format_.mark_in_doubt && !format_.numbers.is_percent;
  }

  // Calls `quick(field, value)` for each row, and afterwards `careful(row)` where that returned false.
  template <typename T, typename Quick, typename Careful>
  void fill(Vector& result, Quick quick, Careful careful) {
    if (!may_read_quickly()) {
      for (const uint32_t row : all_rows(records_.size())) careful(row);
      return;
    }
    T* values = result.mutable_data<T>();
    uint32_t left[kBatchRows];
    const size_t left_count = bounds_.may_end_in_return ? read_quickly<true>(bounds_, records_, quick, values, left)
                                                        : read_quickly<false>(bounds_, records_, quick, values, left);
    for (const uint32_t row : Rows(left, left_count)) careful(row);
  }

  // `read` gives the value of a cell that is not NULL, or nothing for a bad one.
  template <typename T, typename Quick, typename Read>
  Vector typed(Quick quick, Read read) {
    Vector result(type_, records_.size());
    fill<T>(result, quick, [&](uint32_t row) {
      const Cell cell = cell_of(row);
      if (format_.is_bare && is_quoted_by_choice(cell) && changes_when_typed(cell.text)) return refuse(result, row);
      const bool is_in_chunk = cell.kind == CellKind::kQuoted && cell.text.data() != scratch_.data();
      if (is_in_chunk && may_read_quickly() && quick(cell.text, result.mutable_data<T>()[row])) return;
      if (format_.is_null(cell, true)) return set_null(result, row);
      if (const std::optional<T> value = cell.kind != CellKind::kFault ? read(cell) : std::nullopt) {
        result.mutable_data<T>()[row] = *value;
      } else {
        refuse(result, row);
      }
    });
    return result;
  }

  // `read` takes a plain number.
  template <typename T, typename Quick, typename Read>
  Vector numbers(Quick quick, Read read) {
    return typed<T>(quick, [&](const Cell& cell) -> std::optional<T> {
      if (cell.kind == CellKind::kNumber) return read(cell.text);
      if (is_kept_as_text(cell) || is_mark_ambiguous(cell.text)) return std::nullopt;
      const std::optional<DressedNumber> number = undress(with_narrow_digits(cell.text, narrow_scratch_));
      if (!number || (is_inferred_ && !format_.numbers.allows(*number))) return std::nullopt;
      const std::optional<std::string_view> plain = plain_number(*number, format_.numbers.marks, number_scratch_);
      return plain ? read(*plain) : std::nullopt;
    });
  }

  Vector booleans() {
    const auto quick = [](std::string_view text, uint8_t& value) {
      value = text == "true" ? 1 : 0;
      return value == 1 || text == "false";
    };
    return typed<uint8_t>(quick, [&](const Cell& cell) {
      return is_kept_as_text(cell) ? std::nullopt : read_boolean(cell.text, is_inferred_);
    });
  }

  template <typename T>
  Vector integers() {
    const auto read_short = [](fast::ShortField field, T& value) {
      fast::Decimal decimal{};
      const bool is_read = fast::read_decimal<false>(field, 0, decimal);
      const int64_t wide = decimal.negative ? -decimal.digits : decimal.digits;
      value = static_cast<T>(wide);
      return (int{is_read} & int{value == wide}) != 0;
    };
    const auto read_long = [](std::string_view text, T& value) {
      int64_t wide = 0;
      const bool is_read = fast::read_integer(text, wide);
      value = static_cast<T>(wide);
      return is_read && value == wide;
    };
    return numbers<T>(InBulk(read_short, read_long),
                      [&](std::string_view text) { return narrowed<T>(read_integer(text, is_inferred_)); });
  }

  template <typename T>
  Vector numerics() {
    const auto read_short = [mark = format_.numbers.marks.decimal, scale = uint64_t{type_.scale},
                             end = static_cast<T>(kPowersOfTen[type_.precision])](fast::ShortField field, T& value) {
      fast::Decimal decimal{};
      const bool is_read = fast::read_decimal(field, mark, decimal);
      const uint64_t added_digits = scale - decimal.scale;
      const int64_t size = decimal.digits * fast::power_of_ten<int64_t>(added_digits);
      value = decimal.negative ? -size : size;
      return (int{is_read} & int{added_digits < 8} & int{size < end}) != 0;
    };
    const auto read_finer = [mark = format_.numbers.marks.decimal, type = type_](std::string_view text, T& value) {
      fast::Decimal decimal{};
      if (!fast::read_decimal(fast::ShortField::of(text), mark, decimal) || decimal.scale > type.scale) return false;
      const size_t added_digits = type.scale - decimal.scale;
      if (decimal.digits >= kPowersOfTen[type.precision - added_digits]) return false;
      value = (decimal.negative ? -decimal.digits : decimal.digits) * static_cast<T>(kPowersOfTen[added_digits]);
      return true;
    };
    return numbers<T>(InBulk(read_short, read_finer), [&](std::string_view text) -> std::optional<T> {
      Int128 scaled = 0;
      if (parse_numeric(text, type_, scaled) != Parsed::kOk) return std::nullopt;
      return static_cast<T>(scaled);
    });
  }

  Vector plain_numerics() {
    const auto read_short = [mark = format_.numbers.marks.decimal, is_free = type_.length == 0](fast::ShortField field,
                                                                                                Text& value) {
      fast::Decimal decimal{};
      const bool is_read = fast::read_decimal(field, mark, decimal);
      value =
          SmallDecimal{decimal.negative ? -decimal.digits : decimal.digits, static_cast<int32_t>(decimal.scale)}.text();
      return (int{is_read} & int{is_free}) != 0;
    };
    const InBulk quick(read_short, [](std::string_view, Text&) { return false; });
    Vector long_values(type_, 0);
    Vector result = numbers<Text>(quick, [&](std::string_view text) -> std::optional<Text> {
      std::string stored;
      try {
        type_.operations().parse(type_, text, {}, stored);
      } catch (const Error&) {
        return std::nullopt;
      }
      return long_values.store(stored);
    });
    result.keep_text_of(long_values);
    return result;
  }

  Vector reals() {
    return numbers<float>([](std::string_view, float&) { return false; },
                          [](std::string_view text) -> std::optional<float> {
                            float value = 0;
                            return parse_float(text, value) == Parsed::kOk ? std::optional(value) : std::nullopt;
                          });
  }

  Vector doubles() {
    const char mark = format_.numbers.marks.decimal;
    const auto read_short = [mark](fast::ShortField field, double& value) {
      fast::Decimal decimal{};
      const bool is_read = fast::read_decimal(field, mark, decimal);
      // Both operands are exact, so the quotient is the nearest double.
      const double size = static_cast<int32_t>(decimal.digits) / fast::power_of_ten<double>(decimal.scale);
      value = decimal.negative ? -size : size;
      return is_read;
    };
    const auto read_long = [mark](std::string_view text, double& value) {
      return fast::read_long_decimal(text, mark, value);
    };
    return numbers<double>(InBulk(read_short, read_long),
                           [&](std::string_view text) { return read_double(text, is_inferred_); });
  }

  [[nodiscard]] Moment moment_in(const Cell& cell) const {
    if (format_.year_in_doubt && pairs_of_date(cell.text)) return {};
    const Moment moment = read_moment(cell.text, format_.dates, is_inferred_);
    return moment.is_ambiguous() ? Moment() : moment;
  }

  // What only a declared column takes.
  template <typename T>
  [[nodiscard]] std::optional<T> infinity_in(const Cell& cell) const {
    const std::string_view text = trim_blanks(cell.text);
    const bool is_infinity = equal_ignoring_case(text, "infinity") || equal_ignoring_case(text, "-infinity");
    return is_infinity && !is_inferred_ ? std::optional(infinite<T>(text[0] != '-')) : std::nullopt;
  }

  Vector dates() {
    const auto read_bare = [](fast::ShortField field, int32_t& days) { return fast::read_date(field, days); };
    const auto read_quoted = [quote = bounds_.quote](std::string_view text, int32_t& days) {
      return fast::read_date(fast::ShortField::of(within(text, quote)), days);
    };
    return typed<int32_t>(InBulk(read_bare, read_quoted), [&](const Cell& cell) -> std::optional<int32_t> {
      const Moment moment = moment_in(cell);
      if (!moment.either()) return infinity_in<int32_t>(cell);
      if (is_inferred_ && (*moment.either() % kMicrosPerDay != 0 || moment.utc_offset)) return std::nullopt;
      return floor_divide(*moment.either() + moment.utc_offset.value_or(0) * kMicrosPerSecond, kMicrosPerDay);
    });
  }

  Vector timestamps() {
    const auto fits = [takes_both = !is_inferred_, is_instant = type_.id == TypeId::kTimestampTz](bool has_offset) {
      return takes_both || has_offset == is_instant;
    };
    const auto quick = [fits, quote = bounds_.quote](std::string_view text, int64_t& micros) {
      bool has_offset = false;
      return fast::read_timestamp(within(text, quote), micros, has_offset) && fits(has_offset);
    };
    return typed<int64_t>(quick, [&](const Cell& cell) {
      const Moment moment = moment_in(cell);
      if (!moment.either()) return infinity_in<int64_t>(cell);
      return fits(moment.utc_offset.has_value()) ? moment.either() : std::nullopt;
    });
  }

  void set_text(Vector& result, uint32_t row, std::string_view text, size_t& longest) {
    longest = std::max(longest, text.size());
    const bool is_in_chunk = text.data() != scratch_.data() && text.data() != number_scratch_.data();
    result.mutable_data<Text>()[row] =
        is_in_chunk ? Text::from_padded(text.data(), static_cast<uint32_t>(text.size())) : result.store(text);
  }

  // `quick` says whether a field's text, which it may narrow, can stay as it is.
  template <typename Quick>
  Vector texts_by(Quick quick) {
    Vector result(type_, records_.size());
    size_t longest = 0;
    const auto take = [&longest, quick](std::string_view text, Text& value) {
      const bool stays = quick(text);
      longest = std::max(longest, text.size());
      value = Text::from_padded(text.data(), static_cast<uint32_t>(text.size()));
      return stays;
    };
    fill<Text>(result, take, [&](uint32_t row) {
      const Cell cell = cell_of(row);
      if (format_.is_null(cell, false)) return set_null(result, row);
      cell.kind == CellKind::kFault ? refuse(result, row) : set_text(result, row, cell.text, longest);
    });
    if (longest > Text::kInlineSize) result.keep_alive(chunk_.buffer());
    return result;
  }

  Vector texts() {
    return texts_by(
        [quote = bounds_.quote, escape = bounds_.escape, has_bare = bounds_.has_bare_text](std::string_view& text) {
          if (text.empty() || text.front() != quote) return has_bare && !text.empty();
          if (text.back() != quote) return false;
          text = within(text, quote);
          return fast::lacks(text, escape) && (quote == escape || !has_bare || fast::lacks(text, quote));
        });
  }

  Vector compact_json() {
    return texts_by(
        [](std::string_view text) { return !text.empty() && (text[0] == '{' || text[0] == '[' || text[0] == '"'); });
  }

  // What a cast is to read. A column without a type takes only what stands for no value.
  Vector respelled_texts() {
    Vector result(TypeId::kText, records_.size());
    size_t longest = 0;
    for (uint32_t row = 0; row < records_.size(); ++row) {
      Cell cell = cell_of(row);
      const bool is_untyped = format_.traits.is_untyped;
      const bool is_time =
          cell.kind == CellKind::kTime || (cell.kind == CellKind::kDuration && type_.id != TypeId::kTime);
      const bool is_other_kind = is_untyped ? !format_.is_null(cell, true) : type_.id != TypeId::kJson && !is_time;
      if (format_.is_null(cell, type_.storage() != Storage::kText || (is_untyped && type_.id != TypeId::kText))) {
        set_null(result, row);
      } else if (cell.kind == CellKind::kFault || (is_inferred_ && is_other_kind)) {
        refuse(result, row);
      } else {
        if (cell.kind == CellKind::kNested && !type_.children().empty()) {
          number_scratch_.clear();
          spell_as_literal(type_, cell.text, number_scratch_);
          cell.text = number_scratch_;
        }
        set_text(result, row, cell.text, longest);
      }
    }
    if (longest > Text::kInlineSize) result.keep_alive(chunk_.buffer());
    return result;
  }

  Vector through_cast() {
    const CastOptions options{.is_explicit = false};
    Vector text = respelled_texts();
    // Its reader has checked it.
    if (is_inferred_ && type_.id == TypeId::kJson) return text.retyped(type_);
    try {
      return cast(text, type_, options);
    } catch (const Error&) {
      for (uint32_t row = 0; row < text.size(); ++row) {
        try {
          static_cast<void>(cast(text.value(row), type_, options));
        } catch (const Error&) {
          refuse(text, row);
        }
      }
      return cast(text, type_, options);
    }
  }

  Cell cell_of(uint32_t row) {
    return type_.is_json() ? chunk_.json_cell(records_[row], format_.field, scratch_)
                           : chunk_.cell(records_[row], format_.field, scratch_);
  }

  [[nodiscard]] bool is_kept_as_text(const Cell& cell) const {
    return is_inferred_ && cell.kind == CellKind::kJsonString;
  }

  [[nodiscard]] bool is_mark_ambiguous(std::string_view text) const {
    return format_.mark_in_doubt && text.find_first_of(".,") != std::string_view::npos;
  }

  [[nodiscard]] std::string place(uint32_t row) const {
    return fmt::format("{}, column \"{}\"", chunk_.place_at(chunk_.offset_of(records_[row])), format_.column.name);
  }

  void set_null(Vector& result, uint32_t row) {
    if (!format_.column.nullable && bad_records_ == nullptr) {
      throw Error(SqlState::kNotNullViolation, "{}: a value is missing in a NOT NULL column", place(row));
    }
    if (!format_.column.nullable) bad_records_->push_back(records_[row]);
    result.set_null(row);
  }

  void refuse(Vector& result, uint32_t row) {
    if (bad_records_ == nullptr) throw bad_value(row);
    bad_records_->push_back(records_[row]);
    result.set_null(row);
  }

  Error bad_value(uint32_t row) {
    const Cell cell = cell_of(row);
    const std::string_view text = cell.text;
    if (cell.kind == CellKind::kFault) {
      const size_t hint = text.find('\n');
      return Error(SqlState::kBadFileFormat, "{}: {}", place(row), text.substr(0, hint))
          .hint("{}", text.substr(hint + 1));
    }
    const bool temporal = type_.id >= TypeId::kDate && type_.id <= TypeId::kInterval;
    const SqlState state = temporal ? SqlState::kInvalidDatetimeFormat : SqlState::kInvalidTextRepresentation;
    if (temporal && format_.year_in_doubt && pairs_of_date(text)) {
      return Error(state, "{}: the date \"{}\" may have the year first or last", place(row), excerpt(text))
          .hint("Set the option date_order to 'ymd', 'dmy' or 'mdy'.");
    }
    if (temporal && read_moment(text, format_.dates, is_inferred_).is_ambiguous()) {
      return Error(state, "{}: the date \"{}\" may have the day or the month first", place(row), excerpt(text))
          .hint("Set the option date_order to 'dmy' or 'mdy'.");
    }
    if (is_mark_ambiguous(text)) {
      return Error(state, "{}: the mark in \"{}\" may set apart decimals or thousands", place(row), excerpt(text))
          .hint("Set the option decimal_mark to ',' or '.'.");
    }
    Error error(state, "{}: \"{}\" is not a value of type {}", place(row), excerpt(text),
                format_.traits.is_untyped ? "unknown" : type_.name());
    if (!is_inferred_) {
      return std::move(error).hint(
          "Correct the value, or declare another type in the column list or the option types.");
    }
    const bool is_fraction = type_.is_integer() && read_double(text, true);
    const bool has_time = type_.id == TypeId::kDate && read_moment(text, format_.dates).either();
    const std::string wider = is_fraction ? "double" : has_time ? "timestamp" : "text";
    return std::move(error)
        .detail("{}", kTypeWasInferred)
        .hint("Set the option types to {}.", enquote(enquote(format_.column.name, '"') + ' ' + wider, '\''));
  }

  const Chunk& chunk_;
  Rows records_;
  const ColumnFormat& format_;
  Type type_;
  bool is_inferred_;
  Bounds bounds_;
  Selection* bad_records_;
  std::string scratch_;
  std::string number_scratch_;
  std::string narrow_scratch_;
};

}  // namespace

Vector convert_column(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records) {
  TENON_CHECK(records.size() <= kBatchRows);
  if (records.empty()) return {format.column.type, 0};
  return Converter(chunk, records, format, bad_records).convert();
}

void check_column(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records) {
  static_cast<void>(convert_column(chunk, records, format, bad_records));
}

}  // namespace tenon::connectors::text

// Turns cells into values. Each type has a tight loop for its commonest spelling, and a careful path for the rest.
#include "connectors/csv/convert.h"

#include "connectors/csv/fast_values.h"
#include "connectors/source_names.h"
#include "connectors/table.h"
#include "core/error.h"
#include "core/names.h"
#include "types/decimal/small.h"
#include "types/numbers/scaled.h"
#include "vector/cast.h"

namespace tenon::connectors::csv {
namespace {

template <typename T, typename Wide>
std::optional<T> narrowed(std::optional<Wide> value) {
  return value && static_cast<T>(*value) == *value ? std::optional(static_cast<T>(*value)) : std::nullopt;
}

// One column of some records.
struct Fields {
  const char* data;
  const uint32_t* separators;  // those before the column's fields, by the records' first fields
  Rows records;
};

// Lists in `left` the rows that `quick` refuses, and counts them. The CR of CR LF may follow a record's last field.
template <bool kIsLast, typename Quick, typename T>
[[gnu::flatten, gnu::noinline]] size_t read_quickly(const Fields fields, const Quick quick, T* __restrict values,
                                                    uint32_t* __restrict left) {
  size_t left_count = 0;
  for (size_t row = 0; row < fields.records.size(); ++row) {
    const uint32_t* around = fields.separators + fields.records[row];
    const char* begin = fields.data + around[0] + 1;
    const char* end = fields.data + around[1];
    if (kIsLast && end[-1] == '\r' && end > begin) --end;
    if (!quick(std::string_view(begin, end), values[row])) [[unlikely]]
      left[left_count++] = static_cast<uint32_t>(row);
  }
  return left_count;
}

class Converter {
 public:
  Converter(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records)
      : chunk_(chunk), records_(records), format_(format), type_(format.column.type), bad_records_(bad_records) {}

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
      case TypeId::kText: return texts(false);
      default: return through_cast();
    }
  }

 private:
  // Calls `quick(field, value)` for each row, and afterwards `careful(row)` where that returned false.
  template <typename T, typename Quick, typename Careful>
  void fill(Vector& result, Quick quick, Careful careful) {
    if (!format_.nulls.empty() || chunk_.dialect().padded || format_.mark_in_doubt) {
      for (const uint32_t row : all_rows(records_.size())) careful(row);
      return;
    }
    const Fields fields{chunk_.data(), chunk_.separators() + format_.field, records_};
    const bool is_last = fields.data[fields.separators[records_[0] + 1]] != chunk_.dialect().delimiter;
    T* values = result.mutable_data<T>();
    uint32_t left[kBatchRows];
    const size_t left_count =
        is_last ? read_quickly<true>(fields, quick, values, left) : read_quickly<false>(fields, quick, values, left);
    for (const uint32_t row : Rows(left, left_count)) careful(row);
  }

  // `read` gives the value of a cell that is not NULL, or nothing for a bad one.
  template <typename T, typename Quick, typename Read>
  Vector typed(Quick quick, Read read) {
    Vector result(type_, records_.size());
    fill<T>(result, quick, [&](uint32_t row) {
      const Cell cell = cell_of(row);
      if (format_.is_null(cell, true)) return set_null(result, row);
      if (const std::optional<T> value = read(cell.text)) {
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
    return typed<T>(quick, [&](std::string_view text) -> std::optional<T> {
      if (is_mark_ambiguous(text)) return std::nullopt;
      const std::optional<std::string_view> plain = plain_number(text, format_.number_style, number_scratch_);
      return plain ? read(*plain) : std::nullopt;
    });
  }

  Vector booleans() {
    const auto quick = [](std::string_view text, uint8_t& value) {
      value = text == "true" ? 1 : 0;
      return value == 1 || text == "false";
    };
    return typed<uint8_t>(quick, [&](std::string_view text) { return read_boolean(text, format_.inferred); });
  }

  template <typename T>
  Vector integers() {
    const auto quick = [](std::string_view text, T& value) {
      int64_t wide = 0;
      const bool is_read = fast::read_integer(text, wide);
      value = static_cast<T>(wide);
      return is_read && value == wide;
    };
    return numbers<T>(quick, [&](std::string_view text) { return narrowed<T>(read_integer(text, format_.inferred)); });
  }

  template <typename T>
  Vector numerics() {
    const auto quick = [mark = format_.number_style.decimal_mark, type = type_](std::string_view text, T& value) {
      fast::Decimal decimal{};
      if (!fast::read_decimal(text, mark, decimal) || decimal.scale > type.scale) return false;
      const size_t added_digits = type.scale - decimal.scale;
      if (decimal.digits >= kPowersOfTen[type.precision - added_digits]) return false;
      value = (decimal.negative ? -decimal.digits : decimal.digits) * static_cast<T>(kPowersOfTen[added_digits]);
      return true;
    };
    return numbers<T>(quick, [&](std::string_view text) -> std::optional<T> {
      Int128 scaled = 0;
      if (parse_numeric(text, type_, scaled) != Parsed::kOk) return std::nullopt;
      return static_cast<T>(scaled);
    });
  }

  Vector plain_numerics() {
    const auto quick = [mark = format_.number_style.decimal_mark, is_free = type_.length == 0](std::string_view text,
                                                                                               Text& value) {
      fast::Decimal decimal{};
      if (!is_free || !fast::read_decimal(text, mark, decimal)) return false;
      value =
          SmallDecimal{decimal.negative ? -decimal.digits : decimal.digits, static_cast<int32_t>(decimal.scale)}.text();
      return true;
    };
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
    const auto quick = [mark = format_.number_style.decimal_mark](std::string_view text, double& value) {
      static constexpr double kDivisors[2][8] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7},
                                                 {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7}};
      fast::Decimal decimal{};
      if (!fast::read_decimal(text, mark, decimal)) return false;
      // Both operands are exact, so the quotient is the nearest double.
      value = static_cast<double>(decimal.digits) / kDivisors[decimal.negative ? 1 : 0][decimal.scale];
      return true;
    };
    return numbers<double>(quick, [&](std::string_view text) { return read_double(text, format_.inferred); });
  }

  Vector dates() {
    const auto quick = [](std::string_view text, int32_t& days) { return fast::read_date(text, days); };
    return typed<int32_t>(quick, [&](std::string_view text) -> std::optional<int32_t> {
      const Moment moment = read_moment(text, format_);
      if (!moment.either() || moment.is_ambiguous()) return std::nullopt;
      if (format_.inferred && (*moment.either() % kMicrosPerDay != 0 || moment.utc_offset != 0)) return std::nullopt;
      return floor_divide(*moment.either() + moment.utc_offset * kMicrosPerSecond, kMicrosPerDay);
    });
  }

  Vector timestamps() {
    const auto quick = [](std::string_view text, int64_t& micros) { return fast::read_timestamp(text, micros); };
    return typed<int64_t>(quick, [&](std::string_view text) {
      const Moment moment = read_moment(text, format_);
      return moment.is_ambiguous() ? std::nullopt : moment.either();
    });
  }

  Vector texts(bool is_typed) {
    Vector result(TypeId::kText, records_.size());
    size_t longest = 0;
    // No field starts with a line break, so that stands for no quote.
    const auto quick = [&longest, is_typed, quote = chunk_.dialect().quote.value_or('\n')](std::string_view text,
                                                                                           Text& value) {
      longest = std::max(longest, text.size());
      value = Text::from_padded(text.data(), static_cast<uint32_t>(text.size()));
      return !text.empty() && text.front() != quote && !is_typed;
    };
    fill<Text>(result, quick, [&](uint32_t row) {
      const Cell cell = cell_of(row);
      if (format_.is_null(cell, is_typed)) return set_null(result, row);
      const auto size = static_cast<uint32_t>(cell.text.size());
      longest = std::max<size_t>(longest, size);
      result.mutable_data<Text>()[row] =
          cell.text.data() == scratch_.data() ? result.store(cell.text) : Text::from_padded(cell.text.data(), size);
    });
    if (longest > Text::kInlineSize) result.keep_alive(chunk_.buffer());
    return result;
  }

  Vector through_cast() {
    const CastOptions options{.is_explicit = false};
    Vector text = texts(type_.storage() != Storage::kText);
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

  Cell cell_of(uint32_t row) { return chunk_.cell(records_[row] + format_.field, scratch_); }

  [[nodiscard]] bool is_mark_ambiguous(std::string_view text) const {
    return format_.mark_in_doubt && text.find_first_of(".,") != std::string_view::npos;
  }

  [[nodiscard]] std::string place(uint32_t row) const {
    return fmt::format("{}, column \"{}\"", chunk_.place(records_[row] + format_.field), format_.column.name);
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
    const std::string_view text = cell_of(row).text;
    const bool temporal = type_.id >= TypeId::kDate && type_.id <= TypeId::kInterval;
    const SqlState state = temporal ? SqlState::kInvalidDatetimeFormat : SqlState::kInvalidTextRepresentation;
    if (temporal && read_moment(text, format_).is_ambiguous()) {
      return Error(state, "{}: the date \"{}\" may have the day or the month first", place(row), excerpt(text))
          .hint("Set the option date_order to 'dmy' or 'mdy'.");
    }
    if (is_mark_ambiguous(text)) {
      return Error(state, "{}: the mark in \"{}\" may set apart decimals or thousands", place(row), excerpt(text))
          .hint("Set the option decimal_mark to ',' or '.'.");
    }
    Error error(state, "{}: \"{}\" is not a value of type {}", place(row), excerpt(text), type_.name());
    if (!format_.inferred) {
      return std::move(error).hint(
          "Correct the value, or declare another type in the column list or the option types.");
    }
    const bool is_fraction = type_.is_integer() && read_double(text, true);
    const bool has_time = type_.id == TypeId::kDate && read_moment(text, format_).either();
    const std::string wider = is_fraction ? "double" : has_time ? "timestamp" : "text";
    return std::move(error)
        .detail("{}", kTypeWasInferred)
        .hint("Set the option types to {}.", enquote(enquote(format_.column.name, '"') + ' ' + wider, '\''));
  }

  const Chunk& chunk_;
  Rows records_;
  const ColumnFormat& format_;
  Type type_;
  Selection* bad_records_;
  std::string scratch_;
  std::string number_scratch_;
};

}  // namespace

Vector convert_column(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records) {
  TENON_CHECK(records.size() <= kBatchRows);
  if (records.empty()) return {format.column.type, 0};
  return Converter(chunk, records, format, bad_records).convert();
}

}  // namespace tenon::connectors::csv

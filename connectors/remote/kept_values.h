// Refuses a value that a database would change without a word, by rounding, cutting or padding it.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::remote {

// A type as a database spells it: "timestamp(3) with time zone" has the name timestamp and the size 3.
struct SpelledType {
  explicit SpelledType(std::string_view spelling);

  std::string name;  // its first word, in lower case
  std::optional<int> size;
  std::optional<int> scale;
};

// For the standard's types, which keep six digits of a second unless they have a size.
[[nodiscard]] ExactnessTest standard_keeps(const SpelledType& type);
// `decimals` may be negative.
[[nodiscard]] ExactnessTest keeps_decimals(int decimals);
// Of a time, a timestamp or an interval: only whole multiples.
[[nodiscard]] ExactnessTest keeps_multiples_of(int64_t micros);
// For JSON that holds a number as a 64-bit integer or as a double.
[[nodiscard]] bool keeps_json_numbers(const Vector& values, size_t row);
// Of a date or a timestamp.
[[nodiscard]] std::optional<int> year_of(const Vector& values, size_t row);

// Gives the columns the types that they have on the server. Throws 0A000 for one that a new table cannot have.
void take_stored_types(const Dialect& dialect, bool creates, std::vector<Column>& columns);
// Casts each column to its type among `columns`. Throws an error of class 22 where a plain numeric would lose digits.
void cast_to_stored(std::span<const Column> columns, Batch& rows);
// Throws an error of class 22 or 23 for the first value that its column would change.
void require_kept(const Write& insert, const Batch& rows);

}  // namespace tenon::connectors::remote

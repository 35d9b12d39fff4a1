// Tenon's types and values in Trino's SQL.
//
// Every string is a varchar there, and a char(n) one with its blanks, so that Trino's padded comparison never applies.
#pragma once

#include "connectors/remote/sql_table.h"

namespace tenon::connectors::trino {

// Trino's default for query.max-length.
inline constexpr size_t kLongestQuery = 1'000'000;

// Names and literals are the same in every release, so they need no version.
[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect(int version = 0);

// How a column of that Trino type is read. One without a key can only be passed on.
[[nodiscard]] remote::SqlColumn column_of(std::string_view type);
// These give nothing for what Trino lacks, such as an interval of both months and days.
[[nodiscard]] std::optional<std::string> value_type(Type type);
[[nodiscard]] std::optional<std::string> literal(const Value& value);
// A column's type has its length, and may be an array or a row.
[[nodiscard]] std::optional<std::string> column_type(const Type& type);
// SQL that reads what value_text gave.
[[nodiscard]] std::string from_text(const std::string& text, Type type);

[[nodiscard]] std::string padded(const std::string& text, int length);

}  // namespace tenon::connectors::trino

// An application's SQL as the engine wants it: one statement at a time, with $1 for ?.
#pragma once

#include <string>
#include <vector>

namespace tenon::odbc {

struct SqlPart {
  std::string text;
  size_t first_marker = 0;      // how many markers earlier parts have
  size_t offset = 0;            // in the application's text
  std::vector<size_t> markers;  // where each lies in `text`

  // The character of the application's text, counted from 0, that became byte `offset_in_text` of this part.
  [[nodiscard]] size_t origin_of(size_t offset_in_text, std::string_view original) const;
};

// Strings, quoted names and comments are left alone. There is always a part, though it may hold no statement.
// Throws HYC00 for an ODBC escape, unless `scan_escapes` is off.
[[nodiscard]] std::vector<SqlPart> split_sql(std::string_view text, bool scan_escapes);

}  // namespace tenon::odbc

#pragma once

#include <vector>

#include "formats/text/moments.h"
#include "source/options.h"

namespace tenon::connectors::text {

struct SortKey {
  std::string column;
  bool descending = false;
};

// What the user said about a file. What is missing is detected.
struct TextOptions {
  std::optional<char> delimiter;
  std::optional<std::optional<char>> quote;  // the inner is nothing for a file without quoting
  std::optional<char> escape;
  std::optional<bool> header;
  std::optional<size_t> header_rows;
  std::optional<bool> units_row;
  std::optional<bool> totals_row;
  std::optional<bool> pads_short_rows;
  bool keeps_empty_rows = false;
  std::optional<size_t> skip;  // physical lines
  std::vector<std::string> nulls;
  std::optional<char> decimal_mark;
  bool may_group_digits = true;
  DateStyle dates;
  std::vector<Column> types;
  std::vector<std::string> header_names;  // one for each declared column
  std::vector<SortKey> sorted_by;
  std::optional<std::string> encoding;    // nothing for UTF-8
  std::optional<std::string> rejects_as;  // the table's name, under on_error 'reject'
  bool is_one_of_many = false;            // so `types` may name columns that it lacks
  bool keeps_sample = true;
  size_t most_morsel_bytes = SIZE_MAX;
};

// Throws 22023 for a bad value.
// Of a list like `year, "Sales region"`.
[[nodiscard]] std::vector<std::string> parse_names(std::string_view list);
[[nodiscard]] TextOptions parse_options(const Options& options);

}  // namespace tenon::connectors::text

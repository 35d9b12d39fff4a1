#pragma once

#include <vector>

#include "connectors/options.h"
#include "types/times/datetime.h"

namespace tenon::connectors::csv {

struct SortKey {
  std::string column;
  bool descending = false;
};

// What the user said about a file. What is missing is detected.
struct CsvOptions {
  std::optional<char> delimiter;
  std::optional<char> quote = '"';  // nothing for a file without quoting
  std::optional<bool> header;
  std::optional<bool> units_row;
  std::optional<bool> totals_row;
  std::optional<size_t> skip;  // physical lines
  std::vector<std::string> nulls;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<Column> types;
  std::vector<std::string> header_names;  // one for each declared column
  std::vector<SortKey> sorted_by;
  std::optional<std::string> encoding;    // nothing for UTF-8
  std::optional<std::string> rejects_as;  // the table's name, under on_error 'reject'
  bool is_one_of_many = false;            // so `types` may name columns that it lacks
  bool keeps_sample = true;
  // The most bytes in a morsel. A morsel and its index should stay in a core's L2 cache.
  size_t morsel_bytes = size_t{256} << 10;
};

// Throws 22023 for a bad value.
[[nodiscard]] CsvOptions parse_options(const Options& options);

}  // namespace tenon::connectors::csv

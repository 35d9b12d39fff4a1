// Finds the delimiters and line breaks that lie outside quotes, 64 bytes at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tenon::connectors::csv {

// A quote opens a quoted field only as the field's first character; anywhere else it is a plain character.
struct Dialect {
  char delimiter = ',';
  std::optional<char> quote = '"';
  std::optional<char> escape;  // before a quote within quotes, if that is not the quote itself
  bool padded = false;         // a space follows each delimiter, and is no part of the field
};

struct SeparatorSummary {
  size_t count = 0;
  size_t line_breaks = 0;
  bool out_of_room = false;       // nothing else holds then
  bool only_ascii = true;         // false may be a false alarm
  bool text_after_quote = false;  // a closing quote is followed by something other than a separator
  bool has_quoted_line_break = false;
  bool has_totals_label = false;  // in any field
};

// Writes the offsets from `data` of the separators in [begin, end), where a record starts at `begin`.
// Two bytes before and 66 after them must be readable. Of CR LF, the LF is the separator.
[[nodiscard]] SeparatorSummary find_separators(const char* data, uint32_t begin, uint32_t end, const Dialect& dialect,
                                               std::span<uint32_t> offsets);

// The builds of find_separators that this processor can run, the fastest first.
using FindSeparators = decltype(find_separators);
[[nodiscard]] std::vector<FindSeparators*> runnable_separator_finders();

}  // namespace tenon::connectors::csv

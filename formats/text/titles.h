// Tells the titles at the top of a file from its header.
#pragma once

#include "formats/text/lines.h"
#include "formats/text/options.h"

namespace tenon::connectors::text {

using Lines = std::span<const Line>;

inline constexpr size_t kMostHeaderRows = 4;

// The index of the header's first line, or of the first row if there is no header.
[[nodiscard]] size_t find_first_line(Lines head, const TextOptions& options);
// A header with two or more rows of numbers, among the titles. Null if there is none.
[[nodiscard]] const Line* table_among(Lines titles);

[[nodiscard]] inline const Line* line_after(Lines lines, size_t index) {
  return index + 1 < lines.size() ? &lines[index + 1] : nullptr;
}
[[nodiscard]] inline bool is_typed(Appearance looks) { return looks > Appearance::kText; }
// What most values of the column are. A lone cell is passed over, as it may be a note.
[[nodiscard]] Appearance looks_below(Lines below, size_t column);
[[nodiscard]] bool has_repeated_name(const Line& line);
// As R and pandas write the header above the rows' names.
[[nodiscard]] bool lacks_only_first_name(const Line& line);
// The upper names stand for several columns each, and the lower alone do not tell the columns apart.
[[nodiscard]] bool heads_groups(const Line& upper, const Line& lower);

}  // namespace tenon::connectors::text

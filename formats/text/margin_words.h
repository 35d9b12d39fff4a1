// The words by which rows that are no data make themselves known.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tenon::connectors::text {

enum class TotalsLabel : uint8_t {
  kNone,
  kBare,       // Total, which may also be a category or a firm
  kSubtotal,   // Subtotal, or North Total
  kLeading,    // Total revenue, but also Total Recall
  kStatistic,  // Average
};

// These take trimmed text.
[[nodiscard]] TotalsLabel totals_label(std::string_view text);
// kg, € or [m/s].
[[nodiscard]] bool is_unit(std::string_view text);
// Source: …, * …, (1) … or (3 rows).
[[nodiscard]] bool starts_as_note(std::string_view text);
// A quick test of many records at once. False only if none has a label of totals.
[[nodiscard]] bool may_hold_totals_label(std::string_view records);
// Every label of totals has one of these.
inline constexpr std::array<std::string_view, 3> kTotalsStems{"tot", "sum", "sam"};
// Whether such a stem starts at `at`, in a field that is such a label.
[[nodiscard]] bool lies_in_totals_label(std::string_view records, size_t at, char delimiter);
// Whether a writer must mark the text, lest its row be taken for totals or a note. It is `alone` in its row.
[[nodiscard]] bool may_pass_for_margin(std::string_view text, bool alone);

}  // namespace tenon::connectors::text

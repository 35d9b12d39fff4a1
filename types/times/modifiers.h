// The precision of a time or an interval, and an interval's field list, as in INTERVAL '3 4' DAY TO HOUR.
#pragma once

#include "types/operations.h"

namespace tenon {

// Three of their TypeOperations. An interval's modifiers are the bits of its fields, as the grammar sets them, and then
// perhaps its precision.
[[nodiscard]] Type modified_time(TypeId id, std::span<const int> modifiers);
[[nodiscard]] std::string spell_time_type(const Type& type);
[[nodiscard]] Conversion modifier_conversion(const Type& from, const Type& to);

// Each gives what a value of `type` keeps.
[[nodiscard]] int64_t round_to_precision(int64_t micros, const Type& type);
[[nodiscard]] Interval fit_interval(Interval value, const Type& type);

// The smallest field of `type` gives a last bare number its unit. The value is not yet fitted to the type.
[[nodiscard]] Interval read_interval(std::string_view text, const Type& type);
// Of 'day', or 'day to hour'. Throws 22023 for anything else.
[[nodiscard]] Type interval_of_fields(std::string_view list);
[[nodiscard]] bool counts_months(const Type& interval);

}  // namespace tenon

// Conversions between types, to and from text among them, with PostgreSQL's results and errors.
#pragma once

#include <string>

#include "core/time_zone.h"
#include "vector/vector.h"

namespace tenon {

// Lengths, precisions and scales do not count. kUnknown casts to everything implicitly.
[[nodiscard]] CastContext cast_context(const Type& from, const Type& to);

// Throws for a value that does not fit, and 42846 for a pair that has no cast. NULL rows never throw.
[[nodiscard]] Vector cast(const Vector& input, Type to, const CastOptions& options = {});
[[nodiscard]] Value cast(const Value& input, Type to, const CastOptions& options = {});

// Appends a non-NULL value as PostgreSQL prints it: a boolean is t or f here, though its cast to text is true or false.
void append_text(std::string& out, const Vector& vector, size_t row, const TimeZone& zone = {});
[[nodiscard]] std::string to_text(const Value& value, const TimeZone& zone = {});

// A number such as "-1.50" or "2e3" as the narrowest NUMERIC that holds it with the scale it was written in.
// Nothing if that takes over 38 digits, or it is no finite number.
[[nodiscard]] std::optional<Value> parse_exact_numeric(std::string_view text);

}  // namespace tenon

// Values as PostgreSQL prints them. Dates and times are in datetime.h.
#pragma once

#include <string>

#include "core/type.h"

namespace tenon {

void append_integer(std::string& out, int64_t value);
// With leading zeros up to `width`.
void append_padded(std::string& out, uint64_t value, size_t width);
// The shortest text that reads back as the same value.
void append_float(std::string& out, float value);
void append_float(std::string& out, double value);
void append_numeric(std::string& out, Int128 scaled, int scale);
void append_bytea(std::string& out, std::string_view bytes);
void append_uuid(std::string& out, Int128 value);

}  // namespace tenon

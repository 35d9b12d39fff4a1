// Numbers as PostgreSQL prints them.
#pragma once

#include <cstdint>
#include <string>

namespace tenon {

void append_integer(std::string& out, int64_t value);
// With leading zeros up to `width`.
void append_padded(std::string& out, uint64_t value, size_t width);
// The shortest text that reads back as the same value.
void append_float(std::string& out, float value);
void append_float(std::string& out, double value);

}  // namespace tenon

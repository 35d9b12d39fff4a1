// Values as JSON text.
#pragma once

#include <string>

#include "core/time_zone.h"
#include "vector/vector.h"

namespace tenon::connectors::json {

// Numbers, booleans and JSON are bare, an array is a list and a row an object. All else, NaN and Infinity too, is a
// string as PostgreSQL prints it.
void append_value(std::string& out, const Vector& vector, size_t row, const TimeZone& zone = {});

}  // namespace tenon::connectors::json

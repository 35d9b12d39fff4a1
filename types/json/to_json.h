// Values of any type as JSON text, as to_json gives them.
#pragma once

#include "types/operations.h"

namespace tenon {

// `separator` comes between the outermost parts of an array or a row.
void append_json(std::string& out, const Type& type, Item value, const TimeZone& zone,
                 std::string_view separator = ",");
// Always a string. Throws 22023 for a type that is no scalar.
void append_json_key(std::string& out, const Type& type, Stored value, const TimeZone& zone);
// Turns a timestamp as it is printed into ISO 8601's form, with a T and with the minutes of its offset.
void make_iso_timestamp(std::string& text);

}  // namespace tenon

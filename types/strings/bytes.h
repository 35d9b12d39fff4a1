// The text forms of bytea and uuid.
#pragma once

#include "core/int128.h"
#include "core/parse.h"

namespace tenon {

[[nodiscard]] Parsed parse_uuid(std::string_view text, Int128& value);
[[nodiscard]] Parsed parse_bytea(std::string_view text, std::string& bytes);
void append_bytea(std::string& out, std::string_view bytes);
void append_uuid(std::string& out, Int128 value);

}  // namespace tenon

// The binary encoding of a VARIANT, as JSON text.
#pragma once

#include <string>

namespace tenon::connectors::parquet {

// `metadata` holds the keys of its objects. A scalar that JSON lacks becomes a string, as to_json gives it.
void append_variant(std::string& json, std::string_view metadata, std::string_view value);

}  // namespace tenon::connectors::parquet

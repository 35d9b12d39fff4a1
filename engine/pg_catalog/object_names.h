// From names to OIDs and back, as regclass and its kin do, and objects' definitions as SQL.
#pragma once

#include "engine/pg_catalog/objects.h"

namespace tenon::engine {

// `kind` is kRegclass or one of its kin. 0 where there is none.
[[nodiscard]] Oid find_object(const Objects& objects, TypeId kind, std::string_view written);
// The same, but digits are an OID, and it throws where there is none.
[[nodiscard]] Oid require_object(const Objects& objects, TypeId kind, std::string_view written);
[[nodiscard]] std::optional<std::string> object_name(const Objects& objects, TypeId kind, Oid oid);
[[nodiscard]] Value object_name_value(const Objects& objects, TypeId kind, Oid oid);
// As PostgreSQL's function of this name; nothing for an unknown type.
[[nodiscard]] std::optional<std::string> format_type(const Objects& objects, Oid type, std::optional<int32_t> modifier);

// With a `column` from 1, only that column's name.
[[nodiscard]] std::string index_definition(const Objects& objects, Oid oid, const IndexObject& index, int32_t column,
                                           bool pretty);
[[nodiscard]] std::string constraint_definition(const Objects& objects, const ConstraintObject& constraint);

}  // namespace tenon::engine

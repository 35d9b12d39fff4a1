// The rows of pg_catalog's tables. Each has the columns to which its heading in tables.cpp gives no value.
#pragma once

#include "engine/pg_catalog/tables.h"

namespace tenon::engine::pg_rows {

// relation_rows.cpp
CellRows namespaces(Objects& objects);
CellRows classes(Objects& objects);
CellRows wanted_attributes(Objects& objects, const sql::FoundRelation::Wanted& wanted);
CellRows attribute_defaults(Objects& objects);
CellRows indexes(Objects& objects);
CellRows constraints(Objects& objects);
CellRows tables(Objects& objects);
CellRows views(Objects& objects);
CellRows materialized_views(Objects& objects);
CellRows sequences(Objects& objects);
CellRows wrappers(Objects& objects);
CellRows servers(Objects& objects);
CellRows foreign_tables(Objects& objects);

// system_rows.cpp
CellRows types(Objects& objects);
CellRows enum_labels(Objects& objects);
CellRows procedures(Objects& objects);
CellRows roles(Objects& objects);
CellRows users(Objects& objects);
CellRows groups(Objects& objects);
CellRows memberships(Objects& objects);
CellRows settings(Objects& objects);
CellRows activity(Objects& objects);
CellRows keywords(Objects& objects);
// For a table whose heading gives every value.
CellRows one_row(Objects& objects);

// The functions that read each type from a client, which is how clients tell an array.
[[nodiscard]] const OidTable& input_functions();

}  // namespace tenon::engine::pg_rows

// The rows of pg_catalog's tables. Each has the columns to which its heading in tables.cpp gives no value.
#pragma once

#include "engine/pg_catalog/tables.h"

namespace tenon::engine::pg_rows {

// relation_rows.cpp
CellRows namespaces(Objects& objects);
CellRows classes(Objects& objects);
CellRows attributes(Objects& objects, std::span<const Oid> wanted);
CellRows attribute_defaults(Objects& objects);
CellRows tables(Objects& objects);
CellRows table_statistics(Objects& objects);
CellRows views(Objects& objects);
CellRows materialized_views(Objects& objects);
CellRows sequences(Objects& objects);
CellRows named_sequences(Objects& objects);
[[nodiscard]] catalog::ColumnDefault default_of(const ClassObject& object, size_t column);
[[nodiscard]] bool has_default_row(const catalog::ColumnDefault& given);
[[nodiscard]] bool is_of_identity(const Objects& objects, const ClassObject& sequence);

// key_rows.cpp
CellRows indexes(Objects& objects);
CellRows named_indexes(Objects& objects);
CellRows index_statistics(Objects& objects);
CellRows constraints(Objects& objects);

// dependency_rows.cpp
CellRows view_rules(Objects& objects);
CellRows dependencies(Objects& objects);
// None unless the user may see behind the view.
[[nodiscard]] std::set<Oid> classes_read_by(Objects& objects, const ClassObject& view);

// comment_rows.cpp
CellRows descriptions(Objects& objects);
CellRows column_descriptions(Objects& objects, std::span<const Oid> wanted);
CellRows shared_descriptions(Objects& objects);
// Those that are on no column, by the OID of their object and of the table that lists it.
using Comments = std::map<std::pair<Oid, Oid>, std::string>;
[[nodiscard]] std::shared_ptr<const Comments> comments_by_oid(const Objects& objects);
[[nodiscard]] bool is_shared_catalog(Oid table);
[[nodiscard]] Cell comment_on(const Objects& objects, const ClassObject& object, const std::string& column = "");
[[nodiscard]] bool has_column_comments(const Objects& objects, const ClassObject& object);

// server_rows.cpp
CellRows wrappers(Objects& objects);
CellRows servers(Objects& objects);
CellRows foreign_tables(Objects& objects);
CellRows user_mappings(Objects& objects);
CellRows named_user_mappings(Objects& objects);
// Servers are for administrators only.
[[nodiscard]] OidTable server_oids(const Objects& objects);
[[nodiscard]] OidTable wrapper_oids(const Objects& objects);

// type_rows.cpp
CellRows types(Objects& objects);
CellRows enum_labels(Objects& objects);
CellRows collations(Objects& objects);
CellRows procedures(Objects& objects);
// The functions that read and write each type for a client, which is how clients tell one kind from another.
[[nodiscard]] const OidTable& type_functions();
[[nodiscard]] Oid collation_of(const Type& type);
// PostgreSQL's typalign and typstorage, for a type of that size.
[[nodiscard]] std::pair<char, char> layout_of(int16_t size, int32_t type_oid);

// role_rows.cpp
CellRows roles(Objects& objects);
CellRows users(Objects& objects);
CellRows groups(Objects& objects);
CellRows memberships(Objects& objects);
CellRows role_settings(Objects& objects);
CellRows policies(Objects& objects);
CellRows named_policies(Objects& objects);

// grant_rows.cpp
CellRows default_grants(Objects& objects);
CellRows table_privileges(Objects& objects);
CellRows column_privileges(Objects& objects, std::span<const Oid> wanted);
[[nodiscard]] std::string schema_owner(const Objects& objects, const std::string& schema);
// As aclitem[] is printed, with only the grants that reach the user. `kind` is a letter of acldefault().
[[nodiscard]] Cell access_list(const Objects& objects, char kind, const catalog::RelationName& object,
                               const std::string& owner, const std::string& column = "");
[[nodiscard]] std::vector<std::string> default_access(char kind, const std::string& owner);

// session_rows.cpp
CellRows settings(Objects& objects);
CellRows activity(Objects& objects);
CellRows cursors(Objects& objects);
CellRows keywords(Objects& objects);
CellRows access_methods(Objects& objects);
// For a table whose heading gives every value.
CellRows one_row(Objects& objects);

}  // namespace tenon::engine::pg_rows

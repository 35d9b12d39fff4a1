// Statements that define or drop something. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// In the stored catalog.
std::string define(NameLookup& names, const sql::CreateSchema& create);
std::string define(NameLookup& names, const sql::CreateServer& create);
std::string define(NameLookup& names, const sql::AlterServer& alter);
std::string define(NameLookup& names, const sql::CreateForeignTable& create);
std::string define(NameLookup& names, const sql::ImportSchema& import);
std::string define(NameLookup& names, const sql::CreateType& create);
std::string define(NameLookup& names, const sql::AlterEnum& alter);
std::string define(NameLookup& names, const sql::Rename& rename);
std::string define(NameLookup& names, const sql::CommentOn& comment);
inline std::string define(NameLookup& /*names*/, const sql::CreateExtension& /*create*/) { return "CREATE EXTENSION"; }
// In the catalog, or in the session if it is temporary or reads what lives there.
std::string define(NameLookup& names, const sql::CreateView& create);
// In the catalog, in the session or on a server.
std::string define(NameLookup& names, sql::CreateTable& create);
std::string define(NameLookup& names, const sql::AlterTable& alter);

// Where a new one goes, once the user's right to that is checked. Nothing if its name is taken and it `may_skip`.
[[nodiscard]] std::optional<Located> place_new_relation(NameLookup& names, const sql::QualifiedName& name,
                                                        bool temporary, bool may_skip);
[[nodiscard]] std::string owner_of_new(NameLookup& names, bool is_temporary);
// Throws 42501 unless the user owns it. Nothing if it is missing and it `may_skip`.
[[nodiscard]] std::optional<Located> locate_to_alter(NameLookup& names, const sql::QualifiedName& name, bool may_skip);
// These give it as the catalog spells it. The second throws 42501 unless the user owns it.
[[nodiscard]] std::string named_schema(NameLookup& names, const std::string& name);
[[nodiscard]] std::string owned_schema(NameLookup& names, const std::string& name);
[[nodiscard]] std::string spelled_column(NameLookup& names, const Located& relation, const std::string& name);
// The table that has the index. Throws 42704 if there is none, unless it `may_skip`.
[[nodiscard]] std::optional<Located> locate_indexed(NameLookup& names, const sql::QualifiedName& index, bool may_skip);
void require_right_to_make_schemas(NameLookup& names);
void check_schema_name(const std::string& name);
// With what its file's header calls its declared columns, where that can be told.
[[nodiscard]] catalog::ForeignTable with_header_names(NameLookup& names, const catalog::RelationName& name,
                                                      catalog::ForeignTable table);
// declared_types.cpp. `kind` is "type" or "collation". Throws 42704 where there is none.
[[nodiscard]] catalog::RelationName locate_type(NameLookup& names, const sql::QualifiedName& name,
                                                std::string_view kind);

std::string drop(NameLookup& names, const sql::Drop& request);
void drop_types(NameLookup& names, const sql::Drop& request);
// With what goes with them, in the session too. It checks no rights.
void drop_relations(NameLookup& names, const std::vector<Located>& relations, catalog::Dependents dependents,
                    bool goes_with_server = false);

}  // namespace tenon::engine

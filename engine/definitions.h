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
inline std::string define(NameLookup& /*names*/, const sql::CreateExtension& /*create*/) { return "CREATE EXTENSION"; }
// In the catalog, or in the session if it is temporary or reads what lives there.
std::string define(NameLookup& names, const sql::CreateView& create);
// In the session. `rows` is null without AS.
std::string define(NameLookup& names, const sql::CreateTable& create, const connectors::RowSource& rows);
std::string define(NameLookup& names, const sql::CreateIndex& create);

std::string drop(NameLookup& names, const sql::Drop& request);
void drop_types(NameLookup& names, const sql::Drop& request);
void discard_temporary_relations(NameLookup& names);

}  // namespace tenon::engine

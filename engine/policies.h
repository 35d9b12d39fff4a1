// Statements on row-level policies. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string define(NameLookup& names, const sql::DefinePolicy& request);
std::string define(NameLookup& names, const sql::DropPolicy& request);
void rename_policy(NameLookup& names, const sql::Rename& request);
// The user owns the table.
void set_row_security(NameLookup& names, const Located& table, const sql::SetRowSecurity& set);

}  // namespace tenon::engine

// ALTER … RENAME and SET SCHEMA. Whatever names the object follows it.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// Of any kind of relation, which the user owns. Gives its new name.
catalog::RelationName rename_relation(NameLookup& names, const Located& relation, const sql::RenameTable& rename);
// `rename` changes the relation's own definition. The column is spelt as the relation spells it.
void rename_column(NameLookup& names, const Located& relation, const std::string& column, const std::string& new_name,
                   const std::function<void()>& rename);
// The query of a view, materialized or not, with that name for the column.
[[nodiscard]] catalog::View with_column_renamed(NameLookup& names, const Located& view, const std::string& column,
                                                const std::string& new_name);

}  // namespace tenon::engine

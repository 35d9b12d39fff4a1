// Keeps the views and the policies that read a relation from changing their meaning when the relation is altered.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// Of a view, materialized or not, whatever the user's rights to it.
[[nodiscard]] sql::FoundRelation query_of(const Located& view);
// Nothing if it cannot be bound.
[[nodiscard]] std::optional<std::vector<Column>> columns_of_view(NameLookup& names, const Located& view);

// Runs `change`, and drops or refuses as `dependents` says if a reader would not be the same. With none, the refusal is
// 0A000. `action` is like "column a of table t".
void keep_readers(NameLookup& names, const catalog::RelationName& relation, std::string_view action,
                  std::optional<catalog::Dependents> dependents, const std::function<void()>& change);
// Runs `rename`, and rewrites the readers so that they mean what they did.
void keep_readers_through(NameLookup& names, const sql::Renaming& renaming, const std::function<void()>& rename);

// Edits the text of a view, materialized or not.
void edit_query(catalog::Relation& view, const std::function<void(catalog::View&)>& edit);

}  // namespace tenon::engine

// The foreign keys of stored and temporary tables, which are kept at the end of each statement.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

struct Writing;

struct Reference {
  catalog::RelationName from;
  catalog::ForeignKey key;

  bool operator==(const Reference&) const = default;
};

[[nodiscard]] std::vector<Reference> references_to(const catalog::Contents& contents,
                                                   const catalog::RelationName& table);
// In ascending order.
[[nodiscard]] std::vector<size_t> referenced_columns(const catalog::Contents& contents, const catalog::Relation& table);

// Carries out the actions that the statement's changes call for, and then throws 23503 for a row that refers to none.
void keep_foreign_keys(Writing& writing);
// The same check of the table's rows from `first_row` on.
void check_references(NameLookup& names, const Reference& reference, storage::RowId first_row);

}  // namespace tenon::engine

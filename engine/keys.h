// The primary, unique and foreign keys of every table, under Tenon's names, for listings.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

struct Key {
  struct Part {
    size_t position;  // among the table's columns
    std::string name;
  };
  // Always of a primary or a unique key, whose order the referring columns have.
  struct Reference {
    catalog::RelationName table;
    std::string key_name;
    std::vector<Part> columns;
    std::string update_rule;
    std::string delete_rule;
    bool matches_fully = false;
  };

  catalog::RelationName table;
  std::string name;  // a foreign key's is unique in its schema
  std::vector<Part> columns;
  bool is_primary = false;
  std::optional<Reference> reference;
};

// A source's foreign key is listed where both of its tables are, and it refers to a primary key. A table whose source
// cannot be opened is left out, with a notice. Only the sources of `wanted` are asked, unless one of those tables has a
// foreign key: its name and what it refers to depend on the other tables, so all are then listed.
[[nodiscard]] std::vector<Key> list_keys(NameLookup& names, const std::vector<Located>& wanted);

}  // namespace tenon::engine

#pragma once

#include "sql/command.h"
#include "sql/parse.h"

namespace tenon::sql {

// What a statement has in the places of tables. A name may yet prove to be that of a WITH query.
struct NamedSources {
  std::vector<QualifiedName> relations;
  std::vector<std::string> paths;  // that are written as constants
};

[[nodiscard]] NamedSources named_sources(const Statement& statement);

}  // namespace tenon::sql

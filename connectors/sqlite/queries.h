// Lets the planner send SQLite joins and groupings. A column is compared only where SQLite enforces its type.
#pragma once

#include "connectors/remote/sql_table.h"
#include "connectors/sqlite/schema.h"
#include "connectors/sqlite/snapshot.h"

namespace tenon::connectors::sqlite {

// Null for a table whose values can be judged only by its own scan.
[[nodiscard]] std::shared_ptr<const remote::SqlTable> as_sql_table(const std::string& server_name,
                                                                   const Location& location, const Schema& schema,
                                                                   double estimated_rows);

}  // namespace tenon::connectors::sqlite

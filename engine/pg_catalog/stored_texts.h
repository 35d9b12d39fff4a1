// The SQL that the catalog keeps, with a schema before each name that the reader's search path would not find. So a
// dump of it can be restored. Call these while the statement is bound.
#pragma once

#include "engine/pg_catalog/objects.h"

namespace tenon::engine {

[[nodiscard]] std::string shown_expression(const Objects& objects, const std::string& sql,
                                           const std::vector<std::string>& search_path,
                                           std::span<const catalog::RelationName> reads);
[[nodiscard]] inline std::string shown_text(const Objects& objects, const catalog::StoredExpression& expression) {
  return shown_expression(objects, expression.sql, expression.search_path, expression.sequences);
}
// As PostgreSQL prints it: a quoted text has its column's type.
[[nodiscard]] std::string shown_default(const Objects& objects, const catalog::Table& table, size_t column);
// Of each view that the user may see behind.
[[nodiscard]] std::shared_ptr<const std::map<Oid, std::string>> view_texts(Objects& objects);

}  // namespace tenon::engine

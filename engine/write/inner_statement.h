// SQL that the engine writes for itself, and runs within the current statement: a foreign key's check, or a refresh.
#pragma once

#include "engine/write/steps.h"

namespace tenon::engine {

// It sees what the transaction has done so far, and may write any table.
class InnerStatement {
 public:
  explicit InnerStatement(NameLookup& outer);

  // Returns the name by which its SQL can read that.
  std::string lend(sql::FoundRelation relation);
  std::string lend(std::shared_ptr<const connectors::Table> table) {
    return lend(sql::FoundRelation{.table = std::move(table)});
  }

  [[nodiscard]] sql::Query bind(const std::string& sql, std::span<const Value> parameters = {});
  // Empty if it has none.
  [[nodiscard]] std::vector<Value> first_row(const std::string& sql, std::span<const Value> parameters = {});
  // With `pending`, the foreign keys are left to the caller, who finds there what has been changed.
  uint64_t write(const std::string& sql, std::span<const Value> parameters = {},
                 std::deque<TableChange>* pending = nullptr);

  [[nodiscard]] bool meets_policies() const { return names_.meets_policies(); }

  Settings settings;  // that it is bound with

 private:
  NameLookup names_;
  size_t lent_count_ = 0;
};

[[nodiscard]] std::string sql_name(const catalog::RelationName& name);
// Each in quotes after `prefix`, with `separator` between them.
[[nodiscard]] std::string sql_list(std::span<const std::string> names, std::string_view prefix = "",
                                   std::string_view separator = ", ");

}  // namespace tenon::engine

#pragma once

#include "plan/node.h"

namespace tenon::plan {

// The type and name of every column in one statement.
class ColumnTable {
 public:
  ColumnId add(Type type, std::string name) {
    columns_.push_back({std::move(name), type});
    return static_cast<ColumnId>(columns_.size() - 1);
  }
  ColumnId add_like(ColumnId other) { return add(type(other), name(other)); }
  [[nodiscard]] Type type(ColumnId id) const { return columns_[id].type; }
  [[nodiscard]] const std::string& name(ColumnId id) const { return columns_[id].name; }
  [[nodiscard]] ExprPtr ref(ColumnId id) const { return expression::make_column(id, type(id)); }
  [[nodiscard]] Exprs refs(const ColumnIds& ids) const;
  [[nodiscard]] std::vector<Type> types(const ColumnIds& ids) const;
  [[nodiscard]] size_t size() const { return columns_.size(); }

 private:
  std::vector<Column> columns_;
};

// Applies to the Joiner that first brings `relations` together; with one relation, to the first that joins it.
struct JoinHint {
  std::string text;  // as written
  std::vector<RelationId> relations;
  bool master = false;
  JoinAlgorithm algorithm = JoinAlgorithm::kAuto;
  JoinerProperties properties;
};

// One query.
struct Plan {
  NodePtr root;
  ColumnIds result;
  std::vector<std::string> result_names;
  ColumnTable columns;
  std::vector<std::string> relation_names;  // by RelationId
  std::vector<JoinHint> hints;
  std::vector<std::string> local_reasons;  // why parts stay in Tenon, where a server could have had them
  std::string written_server;  // the key of the one that its rows go to, which is sent all of it if that can be
  bool is_serial = false;      // one worker runs it, so that a sequence numbers its rows in their order

  [[nodiscard]] std::vector<Column> result_columns() const;
};

}  // namespace tenon::plan

#include "plan/plan.h"

namespace tenon::plan {

Exprs ColumnTable::refs(const ColumnIds& ids) const {
  Exprs exprs;
  exprs.reserve(ids.size());
  for (const ColumnId id : ids) exprs.push_back(ref(id));
  return exprs;
}

std::vector<Type> ColumnTable::types(const ColumnIds& ids) const {
  std::vector<Type> types;
  types.reserve(ids.size());
  for (const ColumnId id : ids) types.push_back(type(id));
  return types;
}

std::vector<Column> Plan::result_columns() const {
  std::vector<Column> described;
  described.reserve(result.size());
  for (size_t i = 0; i < result.size(); ++i) described.push_back({result_names[i], columns.type(result[i])});
  return described;
}

}  // namespace tenon::plan

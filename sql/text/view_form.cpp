#include "sql/text/view_form.h"

#include "core/deep_thread.h"
#include "expression/registry.h"
#include "sql/text/same_tree.h"
#include "sql/text/statement.h"

namespace tenon::sql {
namespace {

// An aggregate, a window function or one that gives rows, outside any subquery.
bool calls_across_rows(const ProtobufCMessage* message) {
  check_stack_depth();
  if (message->descriptor == &pg_query__select_stmt__descriptor) return false;
  bool calls = false;
  if (message->descriptor == &pg_query__func_call__descriptor) {
    const auto& call = *reinterpret_cast<const PgQuery__FuncCall*>(message);
    const std::string_view name = call.funcname[call.n_funcname - 1]->string->sval;
    const expression::Entry* entry = expression::Registry::instance().find(name);
    calls = call.over != nullptr || name == "generate_series" ||
            (entry != nullptr && entry->kind != expression::FunctionKind::kScalar);
  }
  for_each_child(message, [&](const ProtobufCMessage* child) { calls = calls || calls_across_rows(child); });
  return calls;
}

}  // namespace

bool shows_rows_of_one_relation(const std::string& query) {
  const std::shared_ptr<const Statement> statement = read_statement(query);
  const PgQuery__SelectStmt& select = *statement->tree().select_stmt;
  return select.n_from_clause == 1 && select.from_clause[0]->node_case == PG_QUERY__NODE__NODE_RANGE_VAR &&
         select.n_distinct_clause + select.n_group_clause == 0 && select.having_clause == nullptr &&
         select.limit_count == nullptr && select.limit_offset == nullptr && select.with_clause == nullptr &&
         std::none_of(select.target_list, select.target_list + select.n_target_list,
                      [](const PgQuery__Node* target) { return calls_across_rows(&target->base); });
}

}  // namespace tenon::sql

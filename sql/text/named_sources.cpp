#include "sql/named_sources.h"

#include "core/interrupts.h"
#include "sql/text/same_tree.h"
#include "sql/text/statement.h"

namespace tenon::sql {
namespace {

std::optional<std::string> path_in(const PgQuery__RangeFunction& range) {
  const PgQuery__Node& first = *range.functions[0]->list->items[0];
  if (first.node_case != PG_QUERY__NODE__NODE_FUNC_CALL || first.func_call->n_args == 0) return std::nullopt;
  const std::string_view name = first.func_call->funcname[0]->string->sval;
  const PgQuery__Node& path = *first.func_call->args[0];
  const bool is_path = (name == kPathFunction || name.starts_with("read_")) &&
                       path.node_case == PG_QUERY__NODE__NODE_A_CONST &&
                       path.a_const->val_case == PG_QUERY__A__CONST__VAL_SVAL;
  return is_path ? std::optional<std::string>(path.a_const->sval->sval) : std::nullopt;
}

}  // namespace

NamedSources named_sources(const Statement& statement) {
  NamedSources named;
  for (std::vector<const ProtobufCMessage*> pending{&statement.tree().base}; !pending.empty();) {
    count_work();
    const ProtobufCMessage* message = pending.back();
    pending.pop_back();
    if (message->descriptor == &pg_query__range_var__descriptor) {
      const auto& range = *reinterpret_cast<const PgQuery__RangeVar*>(message);
      named.relations.push_back(
          {statement.grammar_text().name(range.schemaname), statement.grammar_text().name(range.relname)});
    } else if (message->descriptor == &pg_query__range_function__descriptor) {
      if (auto path = path_in(*reinterpret_cast<const PgQuery__RangeFunction*>(message)))
        named.paths.push_back(*std::move(path));
    }
    for_each_child(message, [&](const ProtobufCMessage* child) { pending.push_back(child); });
  }
  return named;
}

}  // namespace tenon::sql

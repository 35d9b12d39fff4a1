// EXPLAIN and its options.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

std::string explain_value(Binder& binder, const Ast* node) {
  if (node == nullptr) return "on";
  if (node->node_case == PG_NODE(STRING)) return binder.name(node->string->sval);
  if (node->node_case == PG_NODE(INTEGER)) return std::to_string(node->integer->ival);
  throw unsupported_node(*node);
}

uint64_t explain_count(std::string_view option, const std::string& value) {
  const auto count = cast(Value::text(value), TypeId::kBigint).get<int64_t>();
  if (count < 0) throw Error(SqlState::kInvalidParameterValue, "the EXPLAIN option {} must not be negative", option);
  return count;
}

Explain::Format explain_format(const std::string& word) {
  constexpr std::array<std::string_view, 4> kNames{"text", "json", "picture", "html"};
  const auto* found = std::ranges::find(kNames, word);
  refuse(found == kNames.end(), fmt::format("the EXPLAIN format {}", word));
  return static_cast<Explain::Format>(found - kNames.begin());
}

}  // namespace

Explain bind_explain(Binder& binder, const PgQuery__ExplainStmt& statement) {
  Explain explain;
  std::optional<uint64_t> rows;
  for (const Ast* node : PG_LIST(statement, options)) {
    const std::string_view option = node->def_elem->defname;
    const std::string value = explain_value(binder, node->def_elem->arg);
    located(node->def_elem->location, [&] {
      if (option == "analyze") {
        explain.analyze = cast(Value::text(value), TypeId::kBoolean) == Value::boolean(true);
      } else if (option == "preview") {
        explain.preview = {.id = explain_count(option, value)};
      } else if (option == "rows") {
        rows = explain_count(option, value);
      } else if (option == "file") {
        binder.require_administrator("name a file");
        if (node->def_elem->arg == nullptr || value.empty()) throw Error(SqlState::kSyntaxError, "FILE needs a path");
        explain.file = value;
      } else {
        refuse(option != "format", fmt::format("the EXPLAIN option {}", option));
        explain.format = explain_format(ascii_lower(value));
      }
    });
  }
  if (explain.preview ? statement.n_options != (rows ? 2 : 1) : rows.has_value())
    throw Error(SqlState::kSyntaxError, "the EXPLAIN options PREVIEW and ROWS go only with each other");
  if (rows) explain.preview->rows = *rows;
  const Ast& query = *statement.query;
  refuse(query.node_case != PG_NODE(SELECT_STMT) && query.node_case != PG_NODE(EXECUTE_STMT) && !is_write(query),
         "EXPLAIN of a statement other than a query or a write");
  explain.query = bind_rows(binder, query);
  refuse(explain.preview && !explain.query.steps.empty(), "a preview of a write");
  explain.has_parameters = !binder.parameter_types.empty();
  return explain;
}

}  // namespace tenon::sql

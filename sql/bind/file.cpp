// Files that a statement names.

#include "connectors/memory_table.h"
#include "connectors/registry.h"
#include "core/statement_context.h"
#include "formats/registry.h"
#include "io/http/url.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

constexpr std::string_view kLayoutFunction = "file_layout";
constexpr std::array<std::string_view, 9> kFileFunctions{kPathFunction, kLayoutFunction, "read_file",
                                                         "read_csv",    "read_fixed",    "read_json",
                                                         "read_jsonl",  "read_parquet",  "read_xlsx"};

connectors::TableDefinition definition_of(Binder& binder, const PgQuery__FuncCall& call, std::string_view function) {
  binder.require_administrator("name a file");
  connectors::Options options;
  for (const Ast* arg : PG_LIST(call, args)) {
    const bool named = arg->node_case == PG_NODE(NAMED_ARG_EXPR);
    const std::string option = named ? binder.name(arg->named_arg_expr->name) : std::string(connectors::kPathOption);
    if (!options
             .emplace(option, option_text(binder, named ? *arg->named_arg_expr->arg : *arg,
                                          function == kPathFunction ? "read_file" : function))
             .second) {
      throw Error(SqlState::kSyntaxError, "option \"{}\" is given more than once", option)
          .hint("After the path, write each option as name => 'value'.");
    }
  }
  if (function.starts_with("read_") && function != "read_file")
    options.emplace("format", function.substr(sizeof("read")));
  const std::string path = connectors::required_option(options, connectors::kPathOption, "a file");
  return {connectors::stem_of(http::without_secrets(path)), {}, options, {}, *binder.base_directory};
}

FromItem bind_layout(Binder& binder, const connectors::TableDefinition& definition, const PgQuery__Alias* alias) {
  const std::shared_ptr<const connectors::Table> table = connectors::checked_whole(
      binder.options.relations.open_file(definition, false), *StatementContext::current()->cancellation);
  std::vector<std::vector<Value>> rows;
  for (const auto& [what, value, line, why] : table->findings()) {
    rows.push_back({Value::text(what), Value::text(value),
                    line ? Value::bigint(static_cast<int64_t>(*line)) : Value::null(TypeId::kBigint),
                    Value::text(why)});
  }
  const std::vector<Column> columns{
      {"what", TypeId::kText}, {"value", TypeId::kText}, {"line", TypeId::kBigint}, {"why", TypeId::kText}};
  return scan_table(binder, {{"", std::string(kLayoutFunction)}, connectors::MemoryTable::from_rows(columns, rows)},
                    alias);
}

FromItem bind_file(Binder& binder, const PgQuery__FuncCall& call, const PgQuery__Alias* alias,
                   std::string_view function) {
  const connectors::TableDefinition definition = definition_of(binder, call, function);
  if (function == kLayoutFunction) return bind_layout(binder, definition, alias);
  const connectors::Options& options = definition.table_options;
  const std::string path = http::without_secrets(options.find(connectors::kPathOption)->second);
  const bool is_scanned = binder.is_query && !binder.only_describes && binder.lookup_source == nullptr;
  const FoundRelation relation{{"", definition.name}, binder.options.relations.open_file(definition, is_scanned)};
  FromItem item = scan_table(binder, relation, alias);
  for (size_t i = 0; binder.note_scan && i < item.scope.columns.size(); ++i)
    binder.note_scan({"", path}, item.scope.columns[i].expr->column, item.scope.columns[i].name);
  item.source_name = path;
  if (auto* scan = item.node->as<plan::Scan>()) scan->name = path;
  // A view's pins go by the table's name, and a computed path may give it another each day.
  const auto is_literal = [](const Ast* arg) {
    return (arg->node_case == PG_NODE(NAMED_ARG_EXPR) ? arg->named_arg_expr->arg : arg)->node_case == PG_NODE(A_CONST);
  };
  if (alias == nullptr && !std::ranges::all_of(PG_LIST(call, args), is_literal)) {
    for (NamedExpr& column : item.scope.columns) column.table = function;
    item.scope.tables[0].columns = item.scope.columns;
  }
  for (const auto& [option, value] : options) {
    item.sql += fmt::format("{}{} => {}", item.sql.empty() ? "" : ", ", enquote(option, '"'), enquote(value, '\''));
  }
  item.sql = fmt::format("{}({})", enquote(kPathFunction, '"'), item.sql);
  return item;
}

}  // namespace

std::string option_text(Binder& binder, const Ast& node, std::string_view function) {
  refuse(binder.options.parameter_types != nullptr && node.node_case == PG_NODE(PARAM_REF),
         fmt::format("describing a statement with a parameter in {}", function));
  const std::optional<Value> value = bind_constant(binder, node, TypeId::kText, function);
  if (!value || value->is_null())
    throw Error(SqlState::kNullValueNotAllowed, "an argument of {} must not be NULL", function);
  return value->string();
}

std::optional<FromItem> bind_file_function(Binder& binder, const PgQuery__RangeFunction& range,
                                           const std::string& function) {
  if (std::ranges::count(kFileFunctions, function) == 0) return std::nullopt;
  refuse(range.ordinality != 0, "WITH ORDINALITY on a file");
  const Ast& call = *range.functions[0]->list->items[0];
  return located(location_of(call), [&] { return bind_file(binder, *call.func_call, range.alias, function); });
}

}  // namespace tenon::sql

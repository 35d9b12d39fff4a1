#include "sql/bind/binder.h"

#include <cctype>

#include "expression/system_calls.h"

namespace tenon::sql {
namespace {

// Views on views multiply, so a short statement can stand for a huge plan.
constexpr size_t kMaxColumns = 1'000'000;
constexpr size_t kMaxResultColumns = 32'767;

}  // namespace

bool AssumedColumns::assume(const std::string& table, const std::string& column) {
  const auto found = by_table.find(table);
  if (found == by_table.end() || std::ranges::count(found->second, column) > 0) return false;
  found->second.push_back(column);
  return has_grown = true;
}

Binder::Binder(const Statement& statement, const BindOptions& given)
    : options(given),
      context(given.context),
      is_query(statement.tree().node_case == PG_NODE(SELECT_STMT)),
      text(&statement.grammar_text()),
      search_path(&given.settings.search_path),
      base_directory(&given.working_directory) {
  if (given.parameter_types == nullptr) return;
  for (const Type& type : *given.parameter_types) parameter_types.push_back(std::make_shared<Type>(type));
}

std::vector<std::string> Binder::names(NodeList nodes) const {
  std::vector<std::string> result;
  result.reserve(nodes.size());
  for (const Ast* node : nodes) result.push_back(node->node_case == PG_NODE(STRING) ? name(node->string->sval) : "*");
  return result;
}

QualifiedName Binder::qualified(const PgQuery__RangeVar& range) const {
  if (*range.catalogname == '\0') return {name(range.schemaname), name(range.relname)};
  return qualified({name(range.catalogname), name(range.schemaname), name(range.relname)});
}

QualifiedName Binder::qualified(std::vector<std::string> parts) const {
  if (parts.size() > 3) throw Error(SqlState::kSyntaxError, "improper qualified name (too many dotted names)");
  if (parts.size() == 3 && !equal_ignoring_case(parts[0], kCatalogName)) {
    throw not_supported(fmt::format("a reference to another catalog, \"{}\",", parts[0]));
  }
  return {parts.size() > 1 ? parts[parts.size() - 2] : "", parts.back()};
}

ColumnId Binder::add_column(Type type, std::string name) {
  if (plan.columns.size() >= kMaxColumns) {
    throw Error(SqlState::kStatementTooComplex, "the statement has more than {} columns in all", kMaxColumns);
  }
  return plan.columns.add(type, std::move(name));
}

ColumnId Binder::add_copy(const ExprPtr& source, std::string name) {
  const ColumnId id = add_column(source->type, std::move(name));
  file_columns.pass_on(id, {source});
  return id;
}

ExprPtr Binder::call(std::string_view function, const Exprs& args, const expression::CallForm& form) const {
  return file_columns.fitted(file_columns.for_order(function, args), [&](const Exprs& typed) {
    if (function == "nullif")
      return expression::call_function(function, with_bit_literals(*this, typed), context, form);
    if (!expression::is_comparison(function)) return expression::call_function(function, typed, context, form);
    return expression::call_function(function, with_comparable_bits(*this, typed), context, form);
  });
}

expression::BoundAggregate Binder::call_aggregate(std::string_view function, const Exprs& args) const {
  return file_columns.fitted(file_columns.for_order(function, args),
                             [&](const Exprs& typed) { return expression::call_aggregate(function, typed, context); });
}

Exprs Binder::to_common_type(const Exprs& values, std::string_view construct) const {
  return file_columns.fitted(values, [&](const Exprs& typed) {
    return expression::to_common_type(with_bit_literals(*this, typed), construct, context);
  });
}

NodePtr Binder::leaf(plan::Operator op) const {
  NodePtr node = plan::make_node(std::move(op));
  node->relations = enclosing_relations;
  return node;
}

ExprPtr Binder::call_system(std::string_view function, const Exprs& args) const {
  ExprPtr found = context->system->call(function, args, context);
  // One user's rows must not be kept for another.
  if (found && lookup_source != nullptr) lookup_source->can_change_unseen = true;
  return found;
}

plan::AggregateCall Binder::aggregate(std::string_view function, const Exprs& args) {
  expression::BoundAggregate bound = expression::call_aggregate(function, args, context);
  const ColumnId id = add_column(bound.result, std::string(function));
  return {id, std::move(bound)};
}

Table Binder::materialise(BoundQuery query, std::span<const Type> types) {
  plan::ColumnSet named;
  for (const NamedExpr& output : query.outputs) {
    if (output.expr->is_column()) named.insert(output.expr->column);
  }
  const plan::ColumnSet outer = plan::unavailable_columns(*query.node, named);
  Table table;
  std::vector<plan::Definition> definitions;
  for (NamedExpr& output : query.outputs) {
    const ExprPtr expr =
        types.empty() ? expression::resolve_unknown(output.expr, context) : cast(output.expr, types[table.ids.size()]);
    // An outer query's column needs a copy here, which an outer join can make NULL.
    const bool as_it_is = expr->is_column() && named.contains(expr->column) && !outer.contains(expr->column) &&
                          !file_columns.is_cast(expr);
    table.ids.push_back(as_it_is ? expr->column : add_copy(expr, output.name));
    if (!as_it_is) definitions.push_back({table.ids.back(), expr});
    table.names.push_back(std::move(output.name));
  }
  table.node = plan::computed(std::move(query.node), std::move(definitions));
  return table;
}

plan::Plan Binder::finish(Table table) {
  if (table.ids.size() > kMaxResultColumns) {
    throw Error(SqlState::kTooManyColumns, "a result can have at most {} columns", kMaxResultColumns);
  }
  plan.root = std::move(table.node);
  plan.result = std::move(table.ids);
  plan.result_names = std::move(table.names);
  return std::move(plan);
}

plan::Plan Binder::finish_step(Table table) {
  // Each has its own copy of the statement's columns.
  constexpr size_t kMostSteps = 200;
  if (steps.size() >= kMostSteps) {
    throw Error(SqlState::kStatementTooComplex, "a statement that writes in WITH can have at most {} parts",
                kMostSteps);
  }
  shared_views.clear();
  lookup_tables.clear();
  return {std::move(table.node), std::move(table.ids), std::move(table.names),
          plan.columns,          plan.relation_names,  std::exchange(plan.hints, {})};
}

Error unsupported_node(const Ast& node) {
  const ProtobufCFieldDescriptor* field = protobuf_c_message_descriptor_get_field(node.base.descriptor, node.node_case);
  std::string_view kind = field != nullptr ? field->name : "this syntax";
  static const std::map<std::string_view, std::string_view> kNames{
      {"range_table_sample", "TABLESAMPLE"},       {"xml_expr", "XML"},
      {"named_arg_expr", "a named argument here"}, {"set_to_default", "DEFAULT here"},
      {"current_of_expr", "WHERE CURRENT OF"},     {"rename_stmt", "this form of ALTER … RENAME"},
  };
  if (const auto known = kNames.find(kind); known != kNames.end()) return not_supported(known->second);
  if (kind.ends_with("_stmt")) kind.remove_suffix(5);
  std::string words;
  for (const char c : kind) words += c == '_' ? ' ' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return not_supported(words);
}

}  // namespace tenon::sql

#include "sql/bind/write/table_expressions.h"

#include <fmt/format.h>

#include "expression/evaluate.h"
#include "sql/text/expression_text.h"

namespace tenon::sql {
namespace {

bool is_generated(const catalog::ColumnDefault& given) {
  return given.kind == catalog::ColumnDefault::Kind::kGenerated;
}

// `row` is empty for a default.
ExprPtr bind_stored(Binder& binder, const catalog::StoredExpression& stored, const std::string& table_name,
                    const catalog::Table& table, const Exprs& row, std::string_view clause) {
  Scope scope;
  for (size_t i = 0; i < row.size(); ++i) scope.columns.push_back({table.columns[i].name, row[i], table_name});
  if (!row.empty()) scope.tables.push_back({.name = table_name, .columns = scope.columns});
  Level level{.scope = &scope};
  level.enter_clause(clause);
  const std::shared_ptr<const Statement> statement = parse_expression(stored.sql);
  const std::vector<Value> no_parameters;
  auto text_state = std::tie(binder.text, binder.search_path, binder.stored_expression, binder.executed_with);
  const auto outer_state = std::apply([](const auto&... parts) { return std::tuple(parts...); }, text_state);
  text_state = std::tuple(&statement->grammar_text(), &stored.search_path, &stored, &no_parameters);
  try {
    ExprPtr value = bind_expression(binder, level, expression_in(*statement));
    text_state = outer_state;
    // A volatile operand that is read twice would need a step of its own, as a subquery does.
    refuse(!level.prerequisites.empty(), fmt::format("a subquery, or a function that gives rows, in {}", clause));
    return value;
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

ExprPtr only_where(const ExprPtr& condition, const ExprPtr& value) {
  return condition ? expression::make_case({condition, value, expression::make_constant(Value::null(value->type))})
                   : value;
}

NodePtr with_columns(Binder& binder, const catalog::Table& table, NodePtr node, Exprs& row) {
  std::vector<plan::Definition> columns;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i]->is_column()) continue;
    columns.push_back({binder.add_column(row[i]->type, table.columns[i].name), row[i]});
    row[i] = binder.ref(columns.back().id);
  }
  return plan::computed(std::move(node), std::move(columns));
}

// Whether it turns an instant into something else, or back, other than in a zone that it names.
bool goes_by_time_zone(const expression::Expr& expr) {
  const auto is_instant = [](const ExprPtr& arg) { return arg->type.id == TypeId::kTimestampTz; };
  const auto instants = static_cast<size_t>(std::ranges::count_if(expr.args, is_instant));
  const bool is_mixed = (instants > 0 || expr.type.id == TypeId::kTimestampTz) && instants < expr.args.size();
  const bool converts = instants == 1 && expr.args.size() == 1 && expr.type.id != TypeId::kBoolean;
  return (expr.kind == expression::Kind::kCall && !expr.is_call("timezone") && (is_mixed || converts)) ||
         std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return goes_by_time_zone(*arg); });
}

// Its arguments are the row, the checks' results, and whether the row is written.
class RowCheck {
 public:
  explicit RowCheck(const WriteTarget& target) : name_(target.name.name), table_(target.definition) {}

  Vector operator()(const expression::Call& call) const {
    const size_t width = table_->columns.size();
    const Vector& is_written = call.args.back();
    for (size_t i = 0; i < width; ++i) {
      if (table_->columns[i].nullable || call.args[i].nulls() == nullptr) continue;
      for (size_t row = 0; row < call.size; ++row) {
        if (!call.args[i].is_null(row) || is_written.data<uint8_t>()[row] == 0) continue;
        throw with_row(
            {SqlState::kNotNullViolation, "null value in column \"{}\" of relation \"{}\" violates not-null constraint",
             table_->columns[i].name, name_},
            call, row);
      }
    }
    for (size_t i = 0; i < table_->checks.size(); ++i) {
      const Vector& holds = call.args[width + i];
      for (size_t row = 0; row < call.size; ++row) {
        if (holds.data<uint8_t>()[row] != 0 || holds.is_null(row)) continue;
        throw with_row({SqlState::kCheckViolation, "new row for relation \"{}\" violates check constraint \"{}\"",
                        name_, table_->checks[i].name},
                       call, row);
      }
    }
    return Vector::constant(Value::boolean(true), call.size);
  }

 private:
  [[nodiscard]] Error with_row(Error error, const expression::Call& call, size_t row) const {
    constexpr size_t kLongestShown = 64;
    std::vector<std::string> values;
    for (const Vector& column : call.args.first(table_->columns.size())) {
      std::string& text = values.emplace_back(column.is_null(row) ? "null" : to_text(column.value(row)));
      size_t end = kLongestShown;
      while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
      if (end < text.size()) text.replace(end, std::string::npos, "...");
    }
    return std::move(error).detail("Failing row contains ({}).", fmt::join(values, ", "));
  }

  std::string name_;
  std::shared_ptr<const catalog::Table> table_;
};

}  // namespace

ExprPtr assigned(Binder& binder, const ExprPtr& written, const Column& column) {
  const ExprPtr value = binder.file_columns.fitted_to(
      takes_bits(binder) ? as_assigned_bit(binder, written, column.type) : written, column.type);
  if (cast_context(value->type, column.type) > CastContext::kAssignment) {
    throw binder.file_columns.explained(
        Error(SqlState::kDatatypeMismatch, "column \"{}\" is of type {} but expression is of type {}", column.name,
              column.type.base_name(), value->type.base_name())
            .hint("Cast the expression."),
        {value});
  }
  return expression::make_cast(value, column.type, binder.context, false);
}

ExprPtr bind_default(Binder& binder, const catalog::Table& table, size_t column) {
  const catalog::ColumnDefault& given = table.defaults[column];
  if (given.value.sql.empty() || is_generated(given))
    return expression::make_constant(Value::null(table.columns[column].type));
  const ExprPtr value = bind_stored(binder, given.value, "", table, {}, "DEFAULT expressions");
  return assigned(binder, as_assigned_bit(binder, value, table.columns[column].type), table.columns[column]);
}

NodePtr completed_row(Binder& binder, const WriteTarget& target, NodePtr node, Exprs& row, const ExprPtr& is_written) {
  const catalog::Table& table = *target.definition;
  node = with_columns(binder, table, std::move(node), row);
  for (size_t i = 0; i < row.size(); ++i) {
    if (!is_generated(table.defaults[i])) continue;
    const ExprPtr value =
        bind_stored(binder, table.defaults[i].value, target.name.name, table, row, "generated columns");
    row[i] = only_where(is_written, assigned(binder, value, table.columns[i]));
  }
  node = with_columns(binder, table, std::move(node), row);
  if (table.checks.empty() && std::ranges::all_of(table.columns, &Column::nullable)) return node;
  Exprs args = row;
  for (const catalog::Check& check : table.checks) {
    const ExprPtr holds = bind_stored(binder, check.condition, target.name.name, table, row, "check constraints");
    args.push_back(only_where(is_written, as_condition(binder, holds, "CHECK")));
  }
  args.push_back(is_written ? is_written : expression::make_constant(Value::boolean(true)));
  // Being volatile keeps it above the conditions that choose the rows.
  const expression::Function check{
      "check_row", RowCheck(target), {.strict = false, .is_volatile = true}, binder.context};
  return plan::filtered(std::move(node), {expression::make_call(std::make_shared<expression::Function>(check),
                                                                TypeId::kBoolean, std::move(args))});
}

IndexKey bind_index_key(Binder& binder, const catalog::Table& table, const catalog::Index& index, const Exprs& row) {
  IndexKey key;
  for (size_t i = 0; i < index.columns.size() && index.parts.empty(); ++i) key.parts.push_back(row[index.columns[i]]);
  for (const catalog::StoredExpression& part : index.parts)
    key.parts.push_back(as_key(binder, bind_stored(binder, part, "", table, row, "index expressions")));
  if (!index.predicate.sql.empty())
    key.predicate =
        as_condition(binder, bind_stored(binder, index.predicate, "", table, row, "index predicates"), "WHERE");
  return key;
}

Exprs IndexKey::values() const {
  Exprs all;
  for (const ExprPtr& part : parts) all.push_back(only_where(predicate, part));
  return all;
}

storage::Key compile_key(const catalog::Table& table, const catalog::Index& index, const BindOptions& options) {
  if (index.parts.empty()) return {index.columns};
  const std::shared_ptr<const Statement> statement = parse_expression(index.parts[0].sql);
  Binder binder(*statement, options);
  Exprs row;
  for (const Column& column : table.columns) row.push_back(binder.ref(binder.add_column(column.type, column.name)));
  const Exprs values = expression::with_positions(bind_index_key(binder, table, index, row).values(),
                                                  ColumnIds(index.columns.begin(), index.columns.end()));
  std::string formula = index.predicate.sql;
  for (const catalog::StoredExpression& part : index.parts) formula += '\0' + part.sql;
  // Two columns may have swapped their names.
  for (const size_t column : index.columns) formula += '\0' + table.columns[column].name;
  return {index.columns, formula, [values](const Batch& rows) { return expression::evaluate_all(values, rows); }};
}

catalog::StoredExpression check_table_expression(const std::string& sql, const std::string& table_name,
                                                 const catalog::Table& table, const ExpressionUse& use,
                                                 const BindOptions& options) {
  const std::shared_ptr<const Statement> statement = parse_expression(sql);
  Binder binder(*statement, options);
  catalog::StoredExpression stored{sql, options.settings.search_path};
  std::vector<catalog::RelationName> reads;
  binder.reads = &reads;
  binder.only_describes = true;
  Exprs row;
  for (size_t i = 0; i < table.columns.size() && use.reads_row; ++i)
    row.push_back(binder.ref(binder.add_column(table.columns[i].type, table.columns[i].name)));
  if (!use.reads_row && !columns_named_in(sql).empty())
    throw Error(SqlState::kFeatureNotSupported, "cannot use column reference in DEFAULT expression");
  LookupSource steadiness;
  binder.lookup_source = &steadiness;
  const ExprPtr value = bind_stored(binder, stored, table_name, table, row, use.clause);
  static_cast<void>(use.column ? assigned(binder, value, *use.column)
                               : (use.is_condition ? as_condition(binder, value, "CHECK") : as_key(binder, value)));
  if (use.is_immutable &&
      (steadiness.differs_by_statement || steadiness.can_change_unseen || goes_by_time_zone(*value)))
    throw Error(SqlState::kInvalidObjectDefinition, "functions in {} must be immutable", use.clause);
  for (size_t i = 0; i < row.size() && use.is_immutable && use.column; ++i) {
    if (!is_generated(table.defaults[i]) || !plan::reads_any(value, {row[i]->column})) continue;
    throw Error(SqlState::kInvalidObjectDefinition,
                "cannot use generated column \"{}\" in column generation expression", table.columns[i].name);
  }
  stored.sequences = std::move(reads);
  // Renaming the table or a column must find each name as the table spells it.
  stored.sql = with_columns_renamed(sql, [&](const std::string& name) {
    const std::vector<size_t> found = matching(table.columns, name);
    refuse(found.size() != 1, "a whole row in a table's definition");
    return table.columns[found[0]].name;
  });
  return stored;
}

}  // namespace tenon::sql

#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;
using Action = Write::Action;
using Generation = catalog::ColumnDefault::Kind;

ExprPtr null_like(const ExprPtr& value) { return make_constant(Value::null(value->type)); }

Error only_default(const std::string& message, const std::string& column, Generation kind) {
  return Error(SqlState::kGeneratedAlways, "{}", message)
      .detail("Column \"{}\" is {}.", column,
              kind == Generation::kGenerated ? "a generated column" : "an identity column defined as GENERATED ALWAYS");
}

}  // namespace

void InsertedColumns::fit_to(size_t value_count) {
  if (value_count > positions.size())
    throw Error(SqlState::kSyntaxError, "INSERT has more expressions than target columns");
  if (are_listed && value_count < positions.size())
    throw Error(SqlState::kSyntaxError, "INSERT has more target columns than expressions");
  positions.resize(value_count);
  paths.resize(value_count);
}

WriteBuilder::WriteBuilder(Binder& given, Level* outer, const PgQuery__RangeVar& table, std::string_view verb,
                           const std::set<catalog::Privilege>& needed)
    : binder(given), level{.outer = outer}, alias_(table.alias) {
  target = located(table.location,
                   [&] { return binder.options.relations.find_to_write(binder.qualified(table), needed, nullptr); });
  write.verb = verb;
  if (target.view) located(table.location, [&] { open_view(needed); });
  write.table = target.name;
  write.hides_values = target.hides_values;
}

std::span<const Column> WriteBuilder::columns() const {
  return std::span(target.rows.table->describe().columns).first(target.rows.own_columns);
}

FromItem WriteBuilder::scan(const std::shared_ptr<const connectors::Table>& table, const PgQuery__Alias* alias,
                            Exprs& row, Exprs& identity) const {
  FromItem item = scan_table(
      binder, {.name = target.name, .table = table, .readable = target.rights.readable, .policies = target.policies},
      alias);
  identity.clear();
  for (const size_t column : target.rows.identity) identity.push_back(item.scope.columns[column].expr);
  item.scope.columns.resize(target.rows.own_columns);
  item.scope.tables[0].columns = item.scope.columns;
  item.scope.tables[0].type_name = target.name.name;
  row.clear();
  for (const NamedExpr& column : item.scope.columns) row.push_back(column.expr);
  return item;
}

FromItem WriteBuilder::scan_old_rows() {
  if (view_ && view_->rows) return {std::move(view_->rows), scope_of(old_row)};
  FromItem item = scan(target.rows.table, alias_, old_row, identity_);
  old_rows_ = item.node.get();
  const ScopeTable scanned = item.scope.tables[0];
  item.scope = scope_of(old_row);
  if (!view_)
    std::tie(item.scope.tables[0].relation, item.scope.tables[0].primary_key) =
        std::tie(scanned.relation, scanned.primary_key);
  if (target.policies && write.verb == "MERGE")
    item.node =
        with_visible_rows(binder, std::move(item.node), *target.policies, {PolicyCommand::kSelect}, named_old_row());
  return item;
}

FromItem WriteBuilder::scan_old_rows(ExprPtr& is_matched) {
  FromItem item = scan_old_rows();
  ExprPtr marker = identity_.empty() ? nullptr : identity_[0];
  if (!marker) {
    marker = binder.ref(binder.add_column(TypeId::kBoolean, "is matched"));
    item.node = plan::computed(std::move(item.node), {{marker->column, make_constant(Value::boolean(true))}});
  }
  is_matched = expression::make_is_null(marker, true);
  return item;
}

Scope WriteBuilder::scope_of(const Exprs& row, const std::string& name) const {
  const bool is_bare = name.empty() && alias_ == nullptr;
  const catalog::RelationName& own = view_ ? view_->relation.name : target.name;
  ScopeTable table{.schema = is_bare ? own.schema : "",
                   .name = is_bare ? own.name : (name.empty() ? binder.name(alias_->aliasname) : name),
                   .type_name = own.name};
  if (view_) table.columns = view_columns_on(row);
  for (size_t i = 0; !view_ && i < row.size(); ++i) table.columns.push_back({columns()[i].name, row[i]});
  using OnRead = const std::function<void()>;
  const ColumnRights& readable = view_ ? view_->rights.readable : target.rights.readable;
  const auto note = std::make_shared<OnRead>([reads = reads_table_] { *reads = true; });
  const auto refuse_reading = std::make_shared<OnRead>([refusal = readable.refusal] { throw Error(*refusal); });
  for (NamedExpr& column : table.columns) {
    column.table = table.name;
    column.on_read = readable.cover(column.name) ? note : refuse_reading;
  }
  return {{table}, table.columns};
}

size_t WriteBuilder::find_column(const std::string& name) const {
  const auto position_in = [&](const auto& all, const std::string& relation) {
    const std::vector<size_t> found = matching(all, name);
    if (found.size() == 1) return found[0];
    throw with_nearest(
        Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name, relation), name,
        all);
  };
  if (!view_) return position_in(columns(), target.name.name);
  if (const std::optional<size_t> column =
          table_column_of(view_->columns[position_in(view_->columns, view_->relation.name.name)]))
    return *column;
  throw Error(SqlState::kFeatureNotSupported, "cannot write to column \"{}\" of view \"{}\", which is computed", name,
              view_->relation.name.name);
}

size_t WriteBuilder::find_target_column(const PgQuery__ResTarget& name, std::vector<size_t>& taken) const {
  return located(name.location, [&] {
    const size_t column = find_column(binder.name(name.name));
    if (name.n_indirection == 0 && std::ranges::count(taken, column) > 0)
      throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", columns()[column].name);
    return taken.emplace_back(column);
  });
}

InsertedColumns WriteBuilder::bind_inserted_columns(NodeList names, PgQuery__OverridingKind overriding) const {
  refuse(is_on_server() && overriding != PG_QUERY__OVERRIDING_KIND__OVERRIDING_NOT_SET,
         "OVERRIDING on a foreign table");
  InsertedColumns inserted{.are_listed = !names.empty(), .overriding = overriding};
  for (const Ast* name : names) {
    static_cast<void>(find_target_column(*name->res_target, inserted.positions));
    inserted.paths.push_back(PG_LIST(*name->res_target, indirection));
  }
  for (size_t i = 0; names.empty() && i < (view_ ? view_->columns.size() : columns().size()); ++i) {
    const std::optional<size_t> column = view_ ? table_column_of(view_->columns[i]) : i;
    if (!column) break;
    inserted.positions.push_back(*column);
  }
  return inserted;
}

// A server checks lengths and ranges itself, so that it can refuse a single row.
ExprPtr WriteBuilder::fitted(const ExprPtr& value, size_t column) const {
  Column sent = columns()[column];
  // Text keeps every digit, and is one type for all the rows of VALUES.
  if (std::ranges::count(target.guessed_columns, column) > 0 &&
      (value->type.is_any_number() || value->type.is_string() || value->type.id == TypeId::kUnknown)) {
    sent.type = TypeId::kText;
  }
  if (target.rows.table->remote() != nullptr) {
    if (sent.type.is_string()) sent.type = TypeId::kText;
    if (sent.type.is_integer()) sent.type = TypeId::kBigint;
    if (sent.type.id == TypeId::kNumeric) sent.type.precision = Type::kMaxPrecision;
  }
  return assigned(binder, value, sent);
}

ExprPtr WriteBuilder::with_value(const ExprPtr& whole, NodeList path, const ExprPtr& value, size_t column) {
  if (path.empty()) return fitted(value, column);
  const auto part = [&](const Type& type) { return assigned(binder, value, {columns()[column].name, type}); };
  return fitted(with_part(binder, level, whole, path, part), column);
}

bool WriteBuilder::takes_value(size_t column, PgQuery__OverridingKind overriding) const {
  if (is_on_server()) return true;
  const catalog::ColumnDefault& given = target.definition->defaults[column];
  if (given.is_identity() && overriding == PG_QUERY__OVERRIDING_KIND__OVERRIDING_USER_VALUE) return false;
  const bool is_always = given.kind == Generation::kIdentityAlways;
  if (is_always ? overriding == PG_QUERY__OVERRIDING_KIND__OVERRIDING_SYSTEM_VALUE
                : given.kind != Generation::kGenerated)
    return true;
  const std::string& name = columns()[column].name;
  throw only_default(fmt::format("cannot insert a non-DEFAULT value into column \"{}\"", name), name, given.kind)
      .hint("{}", is_always ? "Use OVERRIDING SYSTEM VALUE to override." : "");
}

Exprs WriteBuilder::given_values(const InsertedColumns& inserted, const Exprs& values) {
  Exprs row(columns().size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t column = inserted.positions[i];
    const NodeList path = inserted.paths[i];
    require_writable(column, Action::kInsert);
    refuse(!values[i] && !path.empty(), "DEFAULT for a part of a column");
    if (!values[i] || !takes_value(column, inserted.overriding)) continue;
    if (!path.empty() && !row[column]) row[column] = make_constant(Value::null(columns()[column].type));
    row[column] = with_value(row[column], path, values[i], column);
  }
  return row;
}

ExprPtr WriteBuilder::default_of(size_t column) {
  ExprPtr& value = defaults_[column];
  if (!value)
    value = is_on_server() ? fitted(make_constant(Value()), column) : bind_default(binder, *target.definition, column);
  return value;
}

Outcome WriteBuilder::inserting(Exprs by_column) {
  for (size_t i = 0; i < by_column.size() && !is_on_server(); ++i) {
    if (!by_column[i]) by_column[i] = default_of(i);
  }
  return {Action::kInsert, std::move(by_column)};
}

Outcome WriteBuilder::updating(NodeList assignments) {
  Outcome outcome{Action::kUpdate, Exprs(columns().size())};
  level.enter_clause("UPDATE");
  std::vector<size_t> taken;
  Exprs row;  // of SET (a, b) = …
  for (const Ast* item : assignments) {
    const size_t column = find_target_column(*item->res_target, taken);
    require_writable(column, Action::kUpdate);
    const Ast* written = item->res_target->val;
    ExprPtr value;
    if (written->node_case == PG_NODE(MULTI_ASSIGN_REF)) {
      const PgQuery__MultiAssignRef& part = *written->multi_assign_ref;
      const Ast& source = *part.source;
      const bool has_default =
          source.node_case == PG_NODE(ROW_EXPR) &&
          std::ranges::count(PG_LIST(*source.row_expr, args), PG_NODE(SET_TO_DEFAULT), &Ast::node_case) > 0;
      if (part.colno == 1 && !has_default) row = bind_row(binder, level, source);
      if (static_cast<int>(has_default ? source.row_expr->n_args : row.size()) != part.ncolumns)
        throw Error(SqlState::kSyntaxError, "number of columns does not match number of values");
      has_default ? void(written = source.row_expr->args[part.colno - 1]) : void(value = row[part.colno - 1]);
    }
    const NodeList path = PG_LIST(*item->res_target, indirection);
    if (written->node_case == PG_NODE(SET_TO_DEFAULT)) {
      refuse(!path.empty(), "DEFAULT for a part of a column");
      is_on_server() ? outcome.defaulted.push_back(column) : void(outcome.values[column] = default_of(column));
      continue;
    }
    const Generation kind = is_on_server() ? Generation::kPlain : target.definition->defaults[column].kind;
    if (const std::string& name = columns()[column].name; kind >= Generation::kIdentityAlways)
      throw only_default(fmt::format("column \"{}\" can only be updated to DEFAULT", name), name, kind);
    if (!value) value = bind_expression(binder, level, *written);
    ExprPtr& whole = outcome.values[column];
    whole = located(location_of(*written),
                    [&] { return with_value(whole ? whole : old_row[column], path, value, column); });
  }
  return outcome;
}

ExprPtr WriteBuilder::computed(const ExprPtr& value, const std::string& name) {
  node = with_prerequisites(level, std::move(node), {value});
  if (value->is_column()) return value;
  const ColumnId id = binder.add_column(value->type, name);
  node = plan::computed(std::move(node), {{id, value}});
  return binder.ref(id);
}

ExprPtr WriteBuilder::numbered(Exprs partition, std::vector<plan::SortKey> order) {
  const plan::WindowCall call{binder.add_column(TypeId::kBigint, "row_number"),
                              plan::WindowFunction::kRowNumber,
                              {"row_number", {}, TypeId::kBigint}};
  node = plan::make_node(plan::Window{std::move(partition), std::move(order), {call}}, std::move(node));
  return binder.ref(call.id);
}

ExprPtr WriteBuilder::is_branch(size_t number) const {
  return binder.call("=", {branch, make_constant(Value::integer(static_cast<int32_t>(number)))});
}

// Null if no branch has one.
ExprPtr WriteBuilder::new_value(size_t column) const {
  Exprs cases;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    if (outcome.action == Action::kDelete || !(outcome.values[column] || !is_on_server())) continue;
    const ExprPtr& value = outcome.values[column] ? outcome.values[column] : old_row[column];
    if (outcomes.size() == 1) return value;
    cases.insert(cases.end(), {is_branch(i), value});
  }
  if (cases.empty()) return nullptr;
  bool are_alike = true;
  for (size_t i = 1; i < cases.size(); i += 2) are_alike &= cases[i]->type == cases[1]->type;
  for (size_t i = 1; i < cases.size() && !are_alike; i += 2) cases[i] = binder.cast(cases[i], TypeId::kText);
  cases.push_back(null_like(cases[1]));
  return expression::make_case(cases);
}

Exprs WriteBuilder::new_values() {
  Exprs row;
  Exprs are_written;
  for (const Outcome& outcome : outcomes) {
    if (branch && outcome.action != Action::kDelete) are_written.push_back(is_branch(write.branches.size()));
    Write::Branch& added = write.branches.emplace_back(Write::Branch{outcome.action, {}, outcome.defaulted});
    for (size_t i = 0; i < outcome.values.size(); ++i) {
      const bool is_generated = !is_on_server() && target.definition->defaults[i].kind == Generation::kGenerated;
      if (outcome.values[i] || is_generated) added.columns.push_back(i);
    }
  }
  for (size_t i = 0; i < columns().size(); ++i) {
    if (ExprPtr value = new_value(i)) {
      write.columns.push_back(i);
      row.push_back(std::move(value));
    }
  }
  node = with_prerequisites(level, std::move(node), row);
  if (!write.has(Action::kInsert) && !write.has(Action::kUpdate)) return row;
  if (!is_on_server()) {
    node = completed_row(binder, target, std::move(node), row,
                         write.has(Action::kDelete) ? expression::make_or(are_written) : nullptr);
  }
  if (target.policies) test_new_rows(row);
  if (has_check_option()) check_view(row);
  return row;
}

// Those between the new values and what RETURNING needs.
Exprs WriteBuilder::telling_values() {
  Exprs values = write.changes_rows() ? identity_ : Exprs();
  write.identity_count = values.size();
  // Tenon's own tables tell a repeat by the row's id, as they are written.
  const ExprPtr repeat = is_on_server() && may_repeat && !values.empty() ? numbered(values) : nullptr;
  const ExprPtr one = make_constant(Value::bigint(1));
  if (write.has_branch()) values.push_back(branch);
  write.has_repeat = repeat && write.refuses_repeats;
  if (write.has_repeat) {
    values.push_back(expression::make_case({expression::make_is_null(identity_[0]), one, repeat}));
  } else if (repeat) {
    node = plan::filtered(std::move(node), {binder.call("=", {repeat, one})});
  }
  const auto takes_keys = [&](const Write::Branch& each) {
    return each.action == Action::kDelete ||
           (each.action == Action::kUpdate &&
            std::ranges::find_first_of(each.columns, target.referenced_columns) != each.columns.end());
  };
  if (std::ranges::any_of(write.branches, takes_keys)) write.old_columns = target.referenced_columns;
  for (const size_t column : write.old_columns) values.push_back(old_row[column]);
  return values;
}

// It is a plan of its own, whose Scan gives the write's columns under the ids that they have there.
Table WriteBuilder::bind_returning(Scope scope, NodeList returning, Exprs row, Step& step, Exprs& outputs) {
  for (Cte& cte : level.ctes) cte.shared = nullptr;
  node = binder.leaf(plan::Scan{.name = "written rows"});
  plan::Scan& written = *node->as<plan::Scan>();
  if (is_on_server() && outcomes[0].action != Action::kDelete) {
    write.read_back = target.read_back.get();
    refuse(target.rows.identity.empty(), "RETURNING from a server's view, or from its table without a primary key,");
    Exprs identity;
    FromItem now = scan(target.read_back, alias_, row, identity);
    plan::Join join;
    for (const ExprPtr& part : identity) {
      const ExprPtr given = binder.ref(written.ids.emplace_back(binder.add_column(part->type, "identity")));
      join.conditions.push_back(binder.call("=", {given, part}));
    }
    const ExprPtr place = numbered({});
    node =
        plan::make_node(plan::Sort{{{place}}}, plan::make_node(std::move(join), std::move(node), std::move(now.node)));
  }
  const Scope own = scope_of(outcomes[0].action == Action::kDelete ? old_row : row);
  if (scope.tables.empty()) scope = own;
  std::ranges::copy(own.columns, scope.columns.begin());
  scope.tables[0].columns = own.columns;
  Level results{.outer = &level, .scope = &scope};
  level.scope = nullptr;
  results.enter_clause("RETURNING");
  BoundQuery query{.outputs = bind_targets(binder, results, returning)};
  Exprs values;
  for (const NamedExpr& output : query.outputs) values.push_back(output.expr);
  query.node = with_prerequisites(results, std::move(node), values);
  Table table = binder.materialise(std::move(query));
  for (size_t i = 0; i < values.size(); ++i) {
    const auto column = std::ranges::find(own.columns, values[i], &NamedExpr::expr);
    if (column != own.columns.end())
      binder.origins[table.ids[i]] = {target.name.schema, target.name.name, column->name};
  }
  const plan::ColumnSet carried = plan::free_columns(*table.node);
  for (const ColumnId id : std::set(carried.begin(), carried.end()))
    outputs.push_back(binder.ref(written.ids.emplace_back(id)));
  write.carried_count = carried.size();
  written.table = step.rows = make_late_table(binder, written.ids);
  return table;
}

std::optional<Table> WriteBuilder::finish(Scope scope, NodeList returning) {
  expect_returning(returning);
  apply_policies_to_old_rows();
  const Exprs row = new_values();
  Exprs outputs = row;
  std::ranges::move(telling_values(), std::back_inserter(outputs));
  // RETURNING shares no view and no hint with the rows that are written.
  Step step{binder.finish_step({std::move(node)})};
  std::optional<Table> returned;
  if (!returning.empty()) returned = bind_returning(std::move(scope), returning, row, step, outputs);
  BoundQuery query{std::move(step.plan.root)};
  for (size_t i = 0; i < outputs.size(); ++i)
    query.outputs.push_back({i < row.size() ? columns()[write.columns[i]].name : "", outputs[i]});
  Table table = binder.materialise(std::move(query));
  refuse(view_ && !plan::free_columns(*table.node).empty(),
         "a view's column that is a subquery, in RETURNING or ON CONFLICT,");
  step.plan = {std::move(table.node),    table.ids,      table.names, binder.plan.columns,
               step.plan.relation_names, step.plan.hints};
  step.write = std::move(write);
  binder.steps.push_back(std::move(step));
  return returned;
}

}  // namespace tenon::sql

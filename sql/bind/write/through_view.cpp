// A write to a view is one to the table below it, of the rows that the view shows.
#include "sql/bind/write/builder.h"
#include "sql/bind/write/check_option.h"

namespace tenon::sql {
namespace {

// `bind_table` binds the table below it.
Table bind_written_view(Binder& binder, const FoundRelation& view, decltype(Binder::bind_written_table) bind_table) {
  binder.bind_written_table = std::move(bind_table);
  binder.written_layers.clear();
  binder.shared_views.clear();
  Table rows = bind_view(binder, view);
  binder.bind_written_table = nullptr;
  return rows;
}

// The owner of each view must have the privileges on all of the view below it.
void require_inner_views(Binder& binder, const std::set<catalog::Privilege>& needed) {
  const std::vector<WrittenLayer>& layers = binder.written_layers;
  for (size_t i = 0; i + 1 < layers.size(); ++i) {
    const catalog::View above{.owner = layers[i + 1].owner.value_or("")};
    const WriteRights rights =
        binder.options.relations
            .find_to_write({layers[i].name.schema, layers[i].name.name}, needed, layers[i + 1].owner ? &above : nullptr)
            .rights;
    if (needed.contains(catalog::Privilege::kInsert)) rights.insertable.require("");
    if (needed.contains(catalog::Privilege::kUpdate)) rights.updatable.require("");
  }
}

}  // namespace

void WriteBuilder::open_view(const std::set<catalog::Privilege>& needed) {
  const FoundRelation view = *std::move(target.view);
  const std::string& name = view.name.name;
  if (write.verb == "MERGE") throw not_supported("MERGE on a view").hint("Name the table below \"{}\".", name);
  if (write.verb == "COPY") {
    throw Error(SqlState::kWrongObjectType, "cannot copy to view \"{}\"", name)
        .hint("Name the table below it, or use INSERT.");
  }
  const WriteTarget named = target;
  const plan::Node* table = nullptr;
  Table rows = bind_written_view(binder, view, [&](const FoundRelation& relation, const PgQuery__Alias* alias) {
    target =
        binder.options.relations.find_to_write({relation.name.schema, relation.name.name}, needed, binder.stored_view);
    FromItem item = scan(target.rows.table, alias, old_row, identity_);
    table = old_rows_ = item.node.get();
    return item;
  });
  target.hides_values |= named.hides_values || view.is_opaque;
  require_inner_views(binder, needed);
  Exprs values = binder.plan.columns.refs(rows.ids);
  for (const plan::Node* step = rows.node.get(); step != table; step = step->children[0].get()) {
    if (!keeps_rows_apart(*step)) {
      throw Error(SqlState::kObjectNotInPrerequisiteState, "cannot write to view \"{}\"", name)
          .detail("Only a view that shows some rows and columns of one table can be written.");
    }
    if (step->as<plan::Compute>() == nullptr) continue;
    plan::Substitution definitions;
    for (const auto& [id, value] : step->as<plan::Compute>()->columns) definitions[id] = value;
    for (ExprPtr& value : values) value = plan::substitute(value, definitions);
  }
  view_ = {view, std::move(rows.node), old_row};
  view_->rights = named.rights;
  for (size_t i = 0; i < values.size(); ++i) view_->columns.push_back({rows.names[i], values[i]});
  for (const WrittenLayer& layer : binder.written_layers)
    view_->has_check_option |= layer.check_option != catalog::CheckOption::kNone;
}

void WriteBuilder::look_past_view() {
  if (view_) view_->rows = nullptr;
}

std::optional<size_t> WriteBuilder::table_column_of(const NamedExpr& view_column) const {
  const Exprs& row = view_->table_row;
  const auto found = std::ranges::find_if(row, std::bind_front(expression::ExprEqual(), view_column.expr));
  return found != row.end() ? std::optional(found - row.begin()) : std::nullopt;
}

// A value that goes to a server may be wider than its column, which only a bare column of the view can leave so.
std::vector<NamedExpr> WriteBuilder::view_columns_on(const Exprs& row) const {
  plan::Substitution values;
  for (size_t i = 0; i < row.size(); ++i)
    values[view_->table_row[i]->column] = binder.cast(row[i], view_->table_row[i]->type);
  std::vector<NamedExpr> shown = view_->columns;
  for (NamedExpr& column : shown) {
    const std::optional<size_t> own = table_column_of(column);
    column.expr = own ? row[*own] : plan::substitute(column.expr, values);
  }
  return shown;
}

ExprPtr WriteBuilder::value_on_server(size_t column, const Exprs& row) const {
  const Column& own = columns()[column];
  const size_t position = std::ranges::find(write.columns, column) - write.columns.begin();
  Exprs cases;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    if (outcome.action == Write::Action::kInsert ? !outcome.values[column]
                                                 : std::ranges::count(outcome.defaulted, column) > 0)
      throw unknown_default(own.name);
    if (i + 1 < outcomes.size()) cases.push_back(is_branch(i));
    cases.push_back(outcome.action != Write::Action::kDelete && outcome.values[column]
                        ? binder.cast(row[position], own.type)
                        : old_row[column]);
  }
  return cases.size() == 1 ? cases[0] : expression::make_case(cases);
}

// The view is bound once more, and the new rows take the place of its table.
void WriteBuilder::check_view(Exprs& row) {
  const plan::Node* table = nullptr;
  Exprs table_row;
  Table rows = bind_written_view(binder, view_->relation, [&](const FoundRelation&, const PgQuery__Alias* alias) {
    Exprs identity;
    FromItem item = scan(target.rows.table, alias, table_row, identity);
    table = item.node.get();
    return item;
  });
  ViewCheck check(binder, std::move(rows.node), table, binder.written_layers);
  for (size_t i = 0; i < row.size(); ++i) row[i] = computed(row[i], columns()[write.columns[i]].name);
  std::vector<plan::Definition> new_row;
  for (size_t i = 0; i < table_row.size(); ++i) {
    const ColumnId id = table_row[i]->column;
    if (check.reads(id)) new_row.push_back({id, is_on_server() ? value_on_server(i, row) : row[i]});
  }
  const ExprPtr place = check.has_joins() && write.has(Write::Action::kInsert) ? numbered({}) : nullptr;
  node = std::move(check).on(plan::computed(std::move(node), std::move(new_row)));
  if (place) node = plan::make_node(plan::Sort{{{place}}}, std::move(node));
}

}  // namespace tenon::sql

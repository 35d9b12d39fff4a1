// A write to a view is one to the table below it, of the rows that the view shows.
#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

// Whether each row that it gives is one of its first child's, once.
bool keeps_rows_apart(const plan::Node& node) {
  using enum plan::JoinType;
  const auto* join = node.as<plan::Join>();
  if (join != nullptr)
    return join->type == kSemi || join->type == kAnti || join->type == kMark || join->type == kSingle;
  return node.as<plan::Compute>() != nullptr || node.as<plan::Filter>() != nullptr || node.as<plan::Sort>() != nullptr;
}

}  // namespace

void WriteBuilder::open_view(const std::set<catalog::Privilege>& needed) {
  const FoundRelation view = *std::move(target.view);
  const auto refusal = [&] {
    return Error(SqlState::kObjectNotInPrerequisiteState, "cannot write to view \"{}\"", view.name.name)
        .detail("Only a view that shows some rows and columns of one table can be written.");
  };
  if (write.verb == "MERGE" || write.verb == "COPY") throw not_supported(fmt::format("{} on a view", write.verb));
  const plan::Node* table = nullptr;
  binder.bind_written_table = [&](const FoundRelation& relation, const PgQuery__Alias* alias) {
    target = binder.options.relations.find_to_write({relation.name.schema, relation.name.name}, needed);
    FromItem item = scan(target.rows.table, alias, old_row, identity_);
    table = item.node.get();
    return item;
  };
  binder.shared_views.clear();
  Table rows = bind_view(binder, view);
  binder.bind_written_table = nullptr;
  Exprs values = binder.plan.columns.refs(rows.ids);
  for (const plan::Node* step = rows.node.get(); step != table; step = step->children[0].get()) {
    if (!keeps_rows_apart(*step)) throw refusal();
    if (step->as<plan::Compute>() == nullptr) continue;
    plan::Substitution definitions;
    for (const auto& [id, value] : step->as<plan::Compute>()->columns) definitions[id] = value;
    for (ExprPtr& value : values) value = plan::substitute(value, definitions);
  }
  view_ = {view.name, std::move(rows.node)};
  for (size_t i = 0; i < values.size(); ++i) view_->columns.push_back({rows.names[i], values[i]});
}

std::optional<size_t> WriteBuilder::table_column_of(const NamedExpr& view_column) const {
  const auto found = std::ranges::find_if(old_row, std::bind_front(expression::ExprEqual(), view_column.expr));
  return found != old_row.end() ? std::optional(found - old_row.begin()) : std::nullopt;
}

}  // namespace tenon::sql

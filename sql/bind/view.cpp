// Views. Each reader gets a copy of the view's plan, into which its own conditions can sink.
#include <utility>

#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

// Where each view reads the one before twice, the copies double with every one. Past this many, readers share.
constexpr size_t kMostRepeatedViews = 256;

bool may_hide_rows(const plan::Node& node) {
  return node.as<plan::Compute>() != nullptr ? may_hide_rows(*node.children[0]) : node.as<plan::Scan>() == nullptr;
}

Table expand_view(Binder& binder, const FoundRelation& relation) {
  const catalog::View& view = *relation.view;
  try {
    const std::shared_ptr<const Statement> statement = read_statement(view.sql);
    const GrammarText& text = statement->grammar_text();
    catalog::ColumnPins found;
    const Pins pins =
        relation.is_stored && view.pins.empty() ? Pins::recording(text, 0, found) : Pins::holding(text, view.pins);
    auto text_state = std::tie(binder.text, binder.search_path, binder.base_directory, binder.reads, binder.stored_view,
                               binder.session_view, binder.pins, binder.in_opaque_view);
    const auto outer_state = std::apply([](const auto&... parts) { return std::tuple(parts...); }, text_state);
    text_state =
        std::tuple(&text, &view.search_path, &view.base_directory, nullptr, relation.is_stored ? &view : nullptr,
                   relation.is_stored ? nullptr : &view, pins, binder.in_opaque_view || relation.is_opaque);
    const bool is_written = binder.bind_written_table != nullptr;
    Table table = bind_view_query(binder, as_select(statement->tree()), view.column_names);
    if (is_written) {
      binder.written_layers.push_back({relation.name, view.check_option, table.node.get(),
                                       relation.is_stored ? std::optional(view.owner) : std::nullopt});
    }
    text_state = outer_state;
    if (!found.empty()) binder.options.relations.pin_view(relation.name, std::move(found));
    if (relation.is_opaque && may_hide_rows(*table.node)) {
      table.node = plan::make_node(plan::Limit{.is_barrier = true}, std::move(table.node));
    }
    return table;
  } catch (Error& error) {
    if (relation.is_opaque) throw binder.options.relations.concealed(error);
    error.set_offset(-1);
    if (!error.detail().empty()) throw;
    throw std::move(error).detail("In view \"{}\".", relation.name.name);
  }
}

std::vector<Column> columns_of_view(Binder& binder, const FoundRelation& relation) {
  return binder.options.relations.view_columns(relation.name, [&] {
    const Table table = expand_view(binder, relation);
    std::vector<Column> found;
    for (size_t i = 0; i < table.ids.size(); ++i)
      found.push_back({table.names[i], binder.plan.columns.type(table.ids[i])});
    return found;
  });
}

// A table with the view's columns and no row.
Table empty_view(Binder& binder, const FoundRelation& relation) {
  Table table;
  for (const Column& column : columns_of_view(binder, relation)) {
    table.ids.push_back(binder.add_column(column.type, relation.name.name + "." + column.name));
    table.names.push_back(column.name);
  }
  table.node = binder.leaf(plan::Values{table.ids});
  return table;
}

Table read_shared_view(Binder& binder, const SharedView& view) {
  ColumnIds ids;
  for (const ColumnId id : view.plan->columns)
    ids.push_back(binder.add_copy(binder.ref(id), binder.plan.columns.name(id)));
  return {binder.leaf(plan::SharedRead{view.plan, ids}), ids, view.names};
}

}  // namespace

std::vector<Column> describe_view(const FoundRelation& view, const BindOptions& options) {
  const std::shared_ptr<const Statement> statement = read_statement(view.view->sql);
  return with_binder(*statement, options, [&](Binder& binder) {
    binder.only_describes = true;
    return columns_of_view(binder, view);
  });
}

Table bind_view(Binder& binder, const FoundRelation& relation) {
  if (relation.name.schema.empty()) return expand_view(binder, relation);
  if (binder.only_describes) {
    // A Lookup needs the view's plan. It is described all the same, since a view is known only with all that it reads.
    Table described = empty_view(binder, relation);
    if (binder.lookup_source == nullptr) return described;
  }
  const auto [entry, is_first] = binder.shared_views.try_emplace({relation.name, binder.in_opaque_view});
  SharedView& shared = entry->second;
  if (shared.plan) return read_shared_view(binder, shared);
  const bool shares = !is_first && ++binder.repeated_views > kMostRepeatedViews;
  const size_t volatile_calls = binder.volatile_calls;
  Table table = expand_view(binder, relation);
  // Each reader of a volatile view is to see values of its own.
  if (!shares || binder.volatile_calls > volatile_calls) return table;
  shared = {std::make_shared<plan::SharedPlan>(plan::SharedPlan{std::move(table.node), table.ids, relation.name.name}),
            std::move(table.names)};
  return read_shared_view(binder, shared);
}

Table bind_view_query(Binder& binder, const PgQuery__SelectStmt& select, const std::vector<std::string>& column_names) {
  const size_t stars_on_joins = binder.stars_on_joins;
  BoundQuery query = bind_positional_query(binder, nullptr, select, column_names.size());
  const bool may_repeat = binder.stars_on_joins > stars_on_joins || (has_star(select) && select.n_target_list > 1);
  std::vector<std::string> names = binder.pins.view_names(query.outputs, column_names, may_repeat);
  for (NamedExpr& output : query.outputs) {
    if (output.expr->type.id == TypeId::kText) output.expr = binder.cast(output.expr, TypeId::kText);  // as of a "char"
  }
  Table table = binder.materialise(std::move(query));
  table.names = std::move(names);
  return table;
}

QualifiedName as_first_read(const Binder& binder, const QualifiedName& name) {
  if (binder.session_view == nullptr || !name.schema.empty()) return name;
  const std::vector<catalog::RelationName>& reads = binder.session_view->reads;
  const std::vector<size_t> found = matching(reads, name.name);
  const auto is_first = [&](size_t i) { return reads[i] == reads[found[0]]; };
  if (found.empty() || !std::ranges::all_of(found, is_first)) return name;
  return {reads[found[0]].schema, reads[found[0]].name};
}

}  // namespace tenon::sql

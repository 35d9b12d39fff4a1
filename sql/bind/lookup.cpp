// The tables that a LOOKUP hint names.
//
// Such a table becomes a shared plan, so that no condition of the query narrows its cache, and it is joined just where
// it is written, so that its first or last match means the same whatever the planner does with the rest.
#include <fmt/format.h>

#include <utility>

#include "cache/persistent_cache.h"
#include "cache/record.h"
#include "connectors/remembered_tables.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using plan::JoinType;

const Hint* lookup_hint(const Level& level, std::string_view alias) {
  const auto found = std::find_if(level.hints.begin(), level.hints.end(), [&](const Hint& hint) {
    return hint.lookup && equal_ignoring_case(hint.aliases[0], alias);
  });
  return found != level.hints.end() ? &*found : nullptr;
}

// Empty for a file without an alias, whose name comes of binding it.
std::string written_name(Binder& binder, const Ast& node) {
  const PgQuery__Alias* alias = nullptr;
  if (node.node_case == PG_NODE(RANGE_VAR)) alias = node.range_var->alias;
  if (node.node_case == PG_NODE(RANGE_FUNCTION)) alias = node.range_function->alias;
  if (alias != nullptr) return binder.name(alias->aliasname);
  return node.node_case == PG_NODE(RANGE_VAR) ? binder.name(node.range_var->relname) : "";
}

plan::LookupProperties properties_of(Binder& binder, const Hint& hint) {
  plan::LookupProperties properties = *hint.lookup;
  if (!properties.persistent.empty()) {
    properties.directory = binder.options.relations.lookup_directory(hint.join.properties.cache_directory);
  }
  return properties;
}

std::string remembered_tables(const plan::LookupProperties& properties) {
  if (properties.persistent.empty() || properties.refresh) return "";
  try {
    cache::PersistentCache stored(properties.directory, properties.persistent);
    return stored.open() ? stored.property("tables") : "";
  } catch (const Error&) {
    return "";  // the Lookup meets the same fault, and mends or reports it
  }
}

std::shared_ptr<plan::SharedPlan> share(Binder& binder, FromItem& item, const plan::LookupProperties& properties,
                                        LookupSource source) {
  ColumnIds columns;
  for (const NamedExpr& column : item.scope.columns) columns.push_back(column.expr->column);
  auto shared = std::make_shared<plan::SharedPlan>(
      plan::SharedPlan{std::move(item.node), columns, item.source_name, plan::SharedPlan::Use::kLookup});
  if (properties.persistent.empty()) return shared;
  if (item.sql.empty() || source.can_change_unseen) {
    throw not_supported(fmt::format("a persistent Lookup on {}",
                                    item.sql.empty()
                                        ? "a subquery, WITH query or function"
                                        : "a table whose changes cannot be seen, such as a stored or temporary one,"))
        .hint("Look up a file, a foreign table, or a view of those.");
  }
  shared->source = {item.sql, *binder.base_directory, std::move(source.views), std::move(source.tables)};
  return shared;
}

}  // namespace

FromItem bind_maybe_looked_up(Binder& binder, Level& level, const Ast& node, const std::function<FromItem()>& bind) {
  if (std::none_of(level.hints.begin(), level.hints.end(), [](const Hint& hint) { return hint.lookup.has_value(); }))
    return bind();
  const size_t hint_count = binder.plan.hints.size();
  LookupSource source;
  LookupSource* outer = std::exchange(binder.lookup_source, &source);
  const Hint* hint = lookup_hint(level, written_name(binder, node));
  std::optional<connectors::RememberedTables> remembered;
  if (hint != nullptr) remembered.emplace(remembered_tables(properties_of(binder, *hint)));
  // A view that is shared already would not tell what it depends on.
  SharedViews shared_views = std::exchange(binder.shared_views, {});
  FromItem item = bind();
  binder.shared_views = std::move(shared_views);
  remembered.reset();
  binder.lookup_source = outer;
  if (outer != nullptr) {
    *outer = {outer->views + source.views, outer->tables + source.tables,
              outer->can_change_unseen || source.can_change_unseen,
              outer->differs_by_statement || source.differs_by_statement};
  }
  ScopeTable& table = item.scope.tables[0];
  hint = lookup_hint(level, table.name);
  if (hint == nullptr) return item;
  refuse(!plan::free_columns(*item.node).empty(), "a Lookup on a table that reads other tables' columns");
  plan::for_each_node(*item.node, [](const plan::Node& part) {
    refuse(part.as<plan::WorkTable>() != nullptr, "a Lookup on a recursive query");
  });
  item.lookup = properties_of(binder, *hint);
  if (source.differs_by_statement && !item.lookup->persistent.empty()) item.lookup->refresh = true;

  // Joins that ask for the same cache of the same table share it.
  const auto* read = item.node->as<plan::SharedRead>();
  const plan::JoinerProperties& caps = hint->join.properties;
  const std::string key =
      cache::make_record({read != nullptr ? fmt::format("{}", fmt::ptr(read->shared.get())) : item.sql,
                          *binder.base_directory, item.lookup->persistent, caps.cache_directory.value_or(""),
                          fmt::format("{} {} {} {} {}", item.lookup->store_on_disk, item.lookup->refresh,
                                      item.lookup->max_buffer_rows.value_or(0), caps.index_cache_size.value_or(0),
                                      caps.data_cache_size.value_or(0))});
  std::shared_ptr<plan::SharedPlan>& shared = binder.lookup_tables[key];
  if (shared && (read != nullptr || !item.sql.empty())) {
    binder.plan.hints.resize(hint_count);
  } else {
    shared = share(binder, item, *item.lookup, std::move(source));
  }

  plan::SharedRead reference{shared};
  plan::Substitution renamed;
  for (const NamedExpr& column : item.scope.columns) {
    renamed[column.expr->column] =
        binder.ref(reference.ids.emplace_back(binder.plan.columns.add_like(column.expr->column)));
    binder.file_columns.pass_on(reference.ids.back(), {column.expr});
  }
  for (size_t i = 0; i < reference.ids.size(); ++i)
    item.scope.columns[i].expr = table.columns[i].expr = binder.ref(reference.ids[i]);
  for (ExprPtr& column : table.primary_key) column = plan::substitute(column, renamed);
  item.node = binder.leaf(std::move(reference));
  item.node->relations.push_back(*table.relation);
  return item;
}

void note_for_lookup(Binder& binder, const FoundRelation& relation) {
  if (binder.lookup_source == nullptr) return;
  if (relation.view) {
    std::string& record = binder.lookup_source->views;
    record += cache::make_record({relation.view->sql});
    for (const std::string& name : relation.view->column_names) record += cache::make_record({name});
    for (const auto& [place, columns] : relation.view->pins) {
      for (const auto& [name, source] : columns) record += cache::make_record({place, name, source});
    }
  } else {
    binder.lookup_source->tables += connectors::RememberedTables::record_of(*relation.table);
    binder.lookup_source->can_change_unseen |=
        relation.table->identity.empty() || relation.policies || relation.is_personal;
  }
}

void note_unsteady_value(Binder& binder) {
  if (binder.lookup_source != nullptr) binder.lookup_source->differs_by_statement = true;
}

void place_lookup(plan::Join& join, FromItem& left, FromItem& right) {
  if (!left.lookup && !right.lookup) return;
  refuse(left.lookup && right.lookup, "a join of two Lookups");
  const bool on_left = left.lookup.has_value();
  join.lookup = std::exchange((on_left ? left : right).lookup, std::nullopt);
  refuse(join.lateral, fmt::format("the hint {} in a LATERAL join", join.lookup->hint));
  refuse(join.type != JoinType::kInner && join.type != (on_left ? JoinType::kRight : JoinType::kLeft),
         fmt::format("the hint {} on a table whose unmatched rows the join keeps", join.lookup->hint));
  if (!on_left) return;
  std::swap(left.node, right.node);
  if (join.type == JoinType::kRight) join.type = JoinType::kLeft;
}

}  // namespace tenon::sql

#include "engine/readers.h"

#include "engine/definitions.h"

namespace tenon::engine {
namespace {

using PolicyColumns = std::vector<std::pair<catalog::RelationName, Column>>;

template <typename Bind>
auto unless_failing(Bind bind) -> std::optional<decltype(bind())> {
  try {
    return bind();
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
    return std::nullopt;
  }
}

// A policy on a relation, or one whose subqueries read it.
struct ReadingPolicy {
  catalog::RelationName table;
  catalog::Policy policy;

  [[nodiscard]] sql::PolicyTable shape(NameLookup& names) const {
    return {table, names.columns_of({table, names.catalog().contents().find(table)})};
  }

  // Nothing if it cannot be bound.
  [[nodiscard]] std::optional<PolicyColumns> columns(NameLookup& names) const {
    return unless_failing([&] {
      PolicyColumns all;
      for (const catalog::PolicyExpression* expression : {&policy.visible, &policy.check}) {
        if (expression->sql.empty()) continue;
        std::ranges::move(sql::columns_read_by(*expression, shape(names), names.bind_options()),
                          std::back_inserter(all));
      }
      return all;
    });
  }

  [[nodiscard]] std::string description() const {
    return fmt::format("policy {} on table {}", policy.name, table.name);
  }
};

std::vector<ReadingPolicy> policies_of(NameLookup& names, const catalog::RelationName& relation) {
  const catalog::Access& access = names.catalog().contents().access;
  std::vector<ReadingPolicy> found;
  for (const auto& [table, name] : catalog::policies_reading(access, relation)) {
    if (table != relation) found.push_back({table, access.row_security.at(table).policies.at(name)});
  }
  if (const auto own = access.row_security.find(relation); own != access.row_security.end()) {
    for (const auto& [name, policy] : own->second.policies) found.push_back({relation, policy});
  }
  return found;
}

std::vector<Located> views_on(NameLookup& names, const catalog::RelationName& relation) {
  std::vector<Located> views = names.readers_of(relation);
  std::erase_if(views, [](const Located& reader) { return reader.relation->query() == nullptr; });
  return views;
}

Error cannot_follow(const std::string& reader) {
  return not_supported("renaming what this view or policy reads")
      .detail("The text of the {} cannot be made to follow.", reader)
      .hint("Drop it first, and make it again afterwards.");
}

// Rewrites the policy. Gives what it must then read.
PolicyColumns follow_renaming(NameLookup& names, ReadingPolicy& reader, const sql::Renaming& renaming) {
  std::optional<PolicyColumns> columns = reader.columns(names);
  if (!columns) throw cannot_follow(reader.description());
  for (auto& [relation, column] : *columns) {
    if (relation != renaming.relation) continue;
    relation = renaming.new_name;
    if (column.name == renaming.column) column.name = renaming.new_column;
  }
  for (catalog::PolicyExpression* expression : {&reader.policy.visible, &reader.policy.check}) {
    if (expression->sql.empty()) continue;
    *expression = sql::after_renaming(*expression, reader.shape(names), renaming, names.bind_options());
  }
  if (reader.table == renaming.relation) reader.table = renaming.new_name;
  return *columns;
}

}  // namespace

sql::FoundRelation query_of(const Located& view) {
  return {.name = view.name, .view = *view.relation->query(), .is_stored = !view.is_temporary};
}

std::optional<std::vector<Column>> columns_of_view(NameLookup& names, const Located& view) {
  names.session().view_shapes.by_name.clear();
  auto columns = unless_failing([&] { return sql::describe_view(query_of(view), names.bind_options()); });
  // The query of a materialized view is not what its name stands for.
  names.session().view_shapes.by_name.clear();
  return columns;
}

void edit_query(catalog::Relation& view, const std::function<void(catalog::View&)>& edit) {
  auto* table = std::get_if<catalog::Table>(&view.definition);
  edit(table != nullptr ? table->materialization->query : std::get<catalog::View>(view.definition));
}

void keep_readers(NameLookup& names, const catalog::RelationName& relation, std::string_view action,
                  std::optional<catalog::Dependents> dependents, const std::function<void()>& change) {
  std::vector<std::pair<Located, std::optional<std::vector<Column>>>> views;
  for (const Located& view : views_on(names, relation)) views.emplace_back(view, columns_of_view(names, view));
  std::vector<std::pair<ReadingPolicy, std::optional<PolicyColumns>>> policies;
  for (const ReadingPolicy& reader : policies_of(names, relation)) policies.emplace_back(reader, reader.columns(names));
  change();
  const auto require_cascade = [&](std::string_view kind, const std::string& reader) {
    if (dependents == catalog::Dependents::kRestrict) throw catalog::still_needed(action, reader);
    if (dependents) return;
    throw not_supported(fmt::format("{} that a {} reads", action, kind))
        .detail("The {} reads it.", reader)
        .hint("Drop the {} first, and make it again afterwards.", kind);
  };
  for (const auto& each : policies) {
    const ReadingPolicy& reader = each.first;
    if (!each.second || reader.columns(names) == each.second) continue;
    require_cascade("policy", reader.description());
    names.change(
        false, [&](catalog::Contents& contents) { catalog::erase_policy(contents, reader.table, reader.policy.name); });
  }
  for (const auto& [view, before] : views) {
    if (!before || !names.exactly(view.name) || columns_of_view(names, view) == before) continue;
    require_cascade("view", describe(*view.relation));
    drop_relations(names, {view}, *dependents);
  }
}

void keep_readers_through(NameLookup& names, const sql::Renaming& renaming, const std::function<void()>& rename) {
  struct Rewritten {
    Located view;
    std::vector<Column> columns;
    catalog::View text;
  };
  std::vector<Rewritten> views;
  for (const Located& view : views_on(names, renaming.relation)) {
    const std::optional<std::vector<Column>> columns = columns_of_view(names, view);
    if (!columns) throw cannot_follow(describe(*view.relation));
    views.push_back({view, *columns, sql::after_renaming(query_of(view), renaming, names.bind_options())});
  }
  std::vector<ReadingPolicy> policies = policies_of(names, renaming.relation);
  std::vector<PolicyColumns> read;
  for (ReadingPolicy& reader : policies) read.push_back(follow_renaming(names, reader, renaming));
  rename();
  for (const Rewritten& each : views) {
    catalog::Relation relation = *each.view.relation;
    edit_query(relation, [&](catalog::View& query) { query = each.text; });
    names.change(each.view.is_temporary, [&](catalog::Contents& contents) { contents.put(relation); });
  }
  for (const ReadingPolicy& reader : policies) {
    names.change(false, [&](catalog::Contents& contents) {
      contents.access.row_security.at(reader.table).policies.at(reader.policy.name) = reader.policy;
    });
  }
  for (const auto& [view, columns, text] : views) {
    if (columns_of_view(names, names.exactly(view.name).value()) != columns)
      throw cannot_follow(describe(*view.relation));
  }
  for (size_t i = 0; i < policies.size(); ++i) {
    if (policies[i].columns(names) != read[i]) throw cannot_follow(policies[i].description());
  }
  names.session().view_shapes.by_name.clear();
}

}  // namespace tenon::engine

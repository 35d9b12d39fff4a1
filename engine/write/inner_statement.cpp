#include "engine/write/inner_statement.h"

#include "core/names.h"

namespace tenon::engine {

InnerStatement::InnerStatement(NameLookup& outer)
    : settings(outer.session().settings), names_(outer.session(), outer.opened()) {
  names_.trust();
  settings.case_sensitive_joins = outer.session().database->initial_settings().case_sensitive_joins;
}

std::string InnerStatement::lend(sql::FoundRelation relation) {
  const std::string name = fmt::format("lent{}", ++lent_count_);
  if (relation.name.name.empty()) relation.name.name = name;
  names_.lend(name, std::move(relation));
  return fmt::format("{}.{}", kLentSchema, name);
}

sql::Query InnerStatement::bind(const std::string& sql, std::span<const Value> parameters) {
  names_.refresh();
  try {
    return std::get<sql::Query>(sql::bind(*sql::parse(sql), names_.bind_options(parameters, &settings)));
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

std::vector<Value> InnerStatement::first_row(const std::string& sql, std::span<const Value> parameters) {
  RunningQuery query(bind(sql + " LIMIT 1", parameters).plan, names_.session());
  std::vector<Value> values;
  while (const std::optional<Batch> rows = query.next()) {
    for (const Vector& column : rows->columns) values.push_back(column.value(0));
  }
  return values;
}

uint64_t InnerStatement::write(const std::string& sql, std::span<const Value> parameters,
                               std::deque<TableChange>* pending) {
  sql::Query query = bind(sql, parameters);
  Writing writing{names_};
  const uint64_t count = pending != nullptr ? run_steps_alone(writing, query) : run_steps(writing, query);
  if (pending != nullptr) std::ranges::move(writing.changes, std::back_inserter(*pending));
  report_rejects(*writing.rejects, names_.session());
  return count;
}

std::string sql_name(const catalog::RelationName& name) {
  return enquote(name.schema, '"') + "." + enquote(name.name, '"');
}

std::string sql_list(std::span<const std::string> names, std::string_view prefix, std::string_view separator) {
  std::string list;
  for (const std::string& name : names)
    list += fmt::format("{}{}{}", list.empty() ? "" : separator, prefix, enquote(name, '"'));
  return list;
}

}  // namespace tenon::engine

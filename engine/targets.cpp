#include "engine/targets.h"

#include "cache/batch_cache.h"
#include "connectors/files/target.h"
#include "connectors/remote/sql_table.h"
#include "connectors/trino/wrapper.h"
#include "engine/definitions.h"
#include "engine/results.h"
#include "io/output_file.h"
#include "planner/federation/federation.h"

namespace tenon::engine {
namespace {

connectors::RowSource read_ahead(const connectors::RowSource& rows, const SessionState& session) {
  cache::CacheRoom room{std::make_shared<MemoryAccount>("the rows to be written")};
  room.bytes_if_alone /= 8;
  cache::SpillArea::Options files = cache::SpillArea::Options::from(session.settings, session.working_directory);
  files.name = "Target";
  files.memory = room.memory;
  room.spill = std::make_shared<cache::SpillArea>(std::move(files));
  const auto held = std::make_shared<cache::BatchCache>(std::move(room));
  while (const std::optional<Batch> batch = rows()) held->append(batch->compacted());
  return [held, next = size_t{0}]() mutable {
    return next < held->end() ? std::optional(held->get(next++)) : std::nullopt;
  };
}

// The whole of a planned query as one SELECT on the cluster that `target` names, if it is that.
std::optional<std::string> query_on_cluster(const plan::Plan& plan, const catalog::Server& target, bool creates) {
  const auto* scan = plan.root->as<plan::Scan>();
  if (scan == nullptr || scan->table->remote() == nullptr || !scan->conditions.empty()) return std::nullopt;
  const connectors::remote::SqlTable& table = *scan->table->remote();
  if (!table.placement().is_on_cluster()) return std::nullopt;
  const connectors::Options& options = table.server().login().options;
  if (table.placement().needs_own_server ? options != target.options
                                         : !connectors::trino::is_same_cluster(options, target.options))
    return std::nullopt;
  connectors::ScanRequest request{.filters = scan->pushed};
  for (const plan::ColumnId id : plan.result) {
    const size_t position = request.columns.emplace_back(std::ranges::find(scan->ids, id) - scan->ids.begin());
    // Such a value has another type there than here.
    const connectors::remote::SqlColumn& column = table.select().columns[position];
    if (column.fetched || (creates && column.key.empty())) return std::nullopt;
  }
  return table.statement(request);
}

uint64_t write_to_server(NameLookup& names, const catalog::Relation& relation, connectors::WriteRequest request,
                         plan::Plan* rows) {
  SessionState& session = names.session();
  session.before_write();
  const catalog::Server& server = names.catalog().server(relation.table()->server);
  const std::string& wrapper = server.wrapper;
  const std::shared_ptr<connectors::Rejects> rejects = make_rejects(session);
  std::optional<RunningQuery> query;
  if (rows != nullptr) optimise(*rows, session);
  if (wrapper == connectors::trino::kWrapperName) {
    if (rows != nullptr) request.query = query_on_cluster(*rows, server, request.creates).value_or("");
    // After a failure the rows may be there, so they must not be written again by another way.
    session.offload.clusters.clear();
  }
  if (rows != nullptr && request.query.empty())
    query.emplace(std::move(*rows), session, RunningQuery::Options{.rejects = rejects, .is_optimised = true});
  connectors::RowSource source = [&] {
    std::optional<Batch> batch = query ? query->next() : std::nullopt;
    // Every kind of target commits only after its last row.
    if (!batch) rejects->keep();
    return batch;
  };
  request.rows = [&] { return source(); };
  request.read_ahead = [&] { source = read_ahead(source, session); };
  request.rejects = rejects.get();
  connectors::Receipt receipt{session.receipt};
  if (!receipt.id.empty()) request.receipt = &receipt;
  const uint64_t count =
      connectors::find_wrapper(wrapper).write(names.catalog().definition_of(relation), request, names.caller());
  names.opened().forbid_restart();
  session.has_left_mark = true;
  if (receipt.was_found) {
    session.notices.push_back(
        fmt::format("an earlier try has already written these rows to \"{}\"", relation.name.name));
  } else {
    report_rejects(*rejects, session);
  }
  return count;
}

connectors::Upsert spell_conflict(const sql::Conflict& conflict, const std::vector<Column>& columns,
                                  const connectors::remote::Dialect& dialect) {
  std::map<plan::ColumnId, std::string> references;
  for (size_t i = 0; i < conflict.old_row.size(); ++i) {
    references[conflict.old_row[i]] = dialect.upsert_reference(columns[i].name, false);
    references[conflict.new_row[i]] = dialect.upsert_reference(columns[i].name, true);
  }
  const auto spell = [&](const plan::ExprPtr& expr) {
    if (std::optional<std::string> sql = planner::federation::write_for_target(expr, references, dialect)) return *sql;
    throw not_supported("this expression in ON CONFLICT")
        .hint("It takes columns, constants, +, -, *, comparisons, CASE and COALESCE. Compute the rest in the query.");
  };
  connectors::Upsert upsert{.condition = conflict.condition ? spell(conflict.condition) : ""};
  for (const size_t column : conflict.key) upsert.key.push_back(columns[column].name);
  for (const auto& [column, value] : conflict.assignments)
    upsert.assignments.emplace_back(columns[column].name, spell(value));
  return upsert;
}

// A schema stands for a database's own if all its foreign tables are from there, or, with none, if a server has its
// name.
std::optional<catalog::ForeignTable> home_of_schema(const catalog::Snapshot& catalog, const std::string& schema) {
  std::optional<catalog::ForeignTable> home;
  for (const auto& [name, relation] : catalog.contents().relations) {
    const catalog::ForeignTable* table = relation->table();
    if (name.schema != schema || table == nullptr || table->options.contains("query")) continue;
    catalog::ForeignTable own{table->server};
    if (const auto remote = connectors::find_option(table->options, connectors::kSchemaNameOption))
      own.options.emplace(connectors::kSchemaNameOption, *remote);
    if (home && (home->server != own.server || home->options != own.options)) return std::nullopt;
    home = std::move(own);
  }
  if (!home && catalog.find_server(schema) != nullptr) home = {schema};
  return home && catalog.server(home->server).wrapper != connectors::kFilesWrapper ? home : std::nullopt;
}

}  // namespace

std::string copy_to_file(NameLookup& names, sql::Copy& copy) {
  SessionState& session = names.session();
  session.before_write();
  const std::filesystem::path given = std::filesystem::path(session.settings.target_directory) / copy.path;
  RunningQuery query(std::move(copy.plan), session);
  const connectors::files::Target target{
      session.working_directory / given, given,         copy.options, *query.columns(),
      session.settings.timezone,         names.caller()};
  if (std::error_code ignored; is_other(target.path, ignored)) {
    query.settle_types();
    names.opened().forbid_restart();
  }
  session.has_left_mark = true;
  return fmt::format("COPY {}", write_target(target, [&] { return query.next(); }));
}

void write_report(SessionState& session, const std::string& path, std::string_view text) {
  session.before_write();
  const std::filesystem::path given = std::filesystem::path(session.settings.target_directory) / path;
  OutputFile file(session.working_directory / given, given);
  file.append(text);
  file.commit();
  session.has_left_mark = true;
}

std::string insert_into_foreign_table(NameLookup& names, sql::Write& insert) {
  std::vector<Column> columns = insert.foreign->describe().columns;
  for (size_t i = 0; i < columns.size() && insert.foreign->remote() != nullptr; ++i)
    columns[i].name = insert.foreign->remote()->source_name(i);
  connectors::WriteRequest request{insert.plan.result_columns()};
  for (size_t i = 0; i < insert.columns.size(); ++i) request.columns[i].name = columns[insert.columns[i]].name;
  if (insert.conflict)
    request.upsert = [&](const auto& dialect) { return spell_conflict(*insert.conflict, columns, dialect); };
  const catalog::Relation& relation = *names.catalog().contents().relations.at(insert.table);
  return fmt::format("INSERT 0 {}", write_to_server(names, relation, std::move(request), &insert.plan));
}

std::optional<std::string> create_on_server(NameLookup& names, sql::CreateTable& create) {
  const catalog::RelationName name = names.place_for(create.name, create.temporary);
  std::optional<catalog::ForeignTable> table;
  if (auto server = create.options.extract("server")) {
    names.rights().require_administrator("write a target");
    table = {names.catalog().server(server.mapped()).name, create.options};
  } else if (!create.name.schema.empty() && name.schema != catalog::kPublicSchema && name.schema != kTempSchema) {
    table = home_of_schema(names.catalog(), name.schema);
  }
  if (!table || names.is_taken(name)) return std::nullopt;
  names.rights().require_administrator("write a target");
  if (name.schema == kTempSchema) throw not_supported("a temporary table on a server");
  if (create.columns.empty()) throw not_supported("a table without columns on a server");
  if (std::any_of(create.defaults.begin(), create.defaults.end(),
                  [](const Value& value) { return !value.is_null(); })) {
    throw not_supported("DEFAULT in a table on a server");
  }
  table->options.emplace(connectors::kTableNameOption, name.name);
  connectors::WriteRequest request{.columns = create.columns, .creates = true};
  for (const sql::UniqueKey& key : create.keys) request.keys.push_back({key.columns, key.primary});
  const uint64_t count =
      write_to_server(names, {name, *table}, std::move(request), create.rows ? &*create.rows : nullptr);
  define(names, sql::CreateForeignTable{{name.schema, name.name}, *table});
  names.session().notices.push_back(fmt::format("table \"{}\" was created on server \"{}\"", name.name, table->server));
  return create.rows ? fmt::format("SELECT {}", count) : "CREATE TABLE";
}

}  // namespace tenon::engine

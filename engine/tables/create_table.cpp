// CREATE TABLE, in the catalog, in the session or on a server, and ALTER TABLE.
#include "core/names.h"
#include "core/random_id.h"
#include "engine/cascade.h"
#include "engine/definitions.h"
#include "engine/grants.h"
#include "engine/policies.h"
#include "engine/renaming.h"
#include "engine/tables/foreign_table_editor.h"
#include "engine/tables/materialized_views.h"
#include "engine/tables/table_editor.h"
#include "engine/tables/table_writer.h"
#include "engine/write/steps.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

constexpr std::string_view kAutovacuumOption = "autovacuum_enabled";

// A schema stands for a database's own if all its foreign tables are from there, or, with none, if a server has its
// name.
std::optional<catalog::ForeignTable> home_of_schema(const catalog::Snapshot& catalog, const std::string& schema) {
  std::optional<catalog::ForeignTable> home;
  const auto& relations = catalog.contents().relations;
  for (auto at = relations.lower_bound({schema, ""}); at != relations.end() && at->first.schema == schema; ++at) {
    const catalog::ForeignTable* table = at->second->foreign();
    if (table == nullptr || table->options.contains("query")) continue;
    catalog::ForeignTable own{table->server};
    if (const auto remote = connectors::find_option(table->options, connectors::kSchemaNameOption))
      own.options.emplace(connectors::kSchemaNameOption, *remote);
    if (home && (home->server != own.server || home->options != own.options)) return std::nullopt;
    home = std::move(own);
  }
  if (!home && catalog.find_server(schema) != nullptr) home = {schema};
  return home && catalog.server(home->server).wrapper != connectors::kFilesWrapper ? home : std::nullopt;
}

// Nothing where Tenon is to keep the table.
std::optional<catalog::ForeignTable> place_on_server(NameLookup& names, const sql::CreateTable& create) {
  const catalog::RelationName name = names.place_for(create.name, create.temporary);
  connectors::Options options = create.options;
  if (auto server = options.extract("server")) {
    names.rights().require_administrator("write a target");
    if (names.session().is_applying) throw not_supported("making a table on a server in tenon apply");
    if (name.schema == kTempSchema) throw not_supported("a temporary table on a server");
    return catalog::ForeignTable{names.catalog().server(server.mapped()).name, options};
  }
  // A table's files are always full.
  if (connectors::find_option(options, "fillfactor") == "100") options.erase("fillfactor");
  options.erase(std::string(kAutovacuumOption));
  if (!options.empty())
    throw not_supported(fmt::format("the option {} of a table, without the option server,", options.begin()->first));
  const bool is_own = create.name.schema.empty() || name.schema == catalog::kPublicSchema || name.schema == kTempSchema;
  return is_own || names.session().is_applying ? std::nullopt : home_of_schema(names.catalog(), name.schema);
}

uint64_t create_on_server(Writing& writing, const catalog::RelationName& name, catalog::ForeignTable table,
                          sql::CreateTable& create) {
  NameLookup& names = writing.names;
  connectors::WriteRequest request{.creates = true};
  for (const sql::TableEdit& edit : create.edits) {
    const auto* add = std::get_if<sql::AddColumn>(&edit);
    const auto* key = std::get_if<sql::AddIndex>(&edit);
    if (key == nullptr && (add == nullptr || add->given.sequence || !add->given.sql.empty()))
      throw not_supported("DEFAULT, CHECK, LIKE or a foreign key in a table on a server")
          .hint("Use CALL tenon.execute.");
    key != nullptr ? request.keys.push_back({key->columns, key->is_primary}) : request.columns.push_back(add->column);
  }
  if (request.columns.empty()) throw not_supported("a table without columns on a server");
  table.options.emplace(connectors::kTableNameOption, name.name);
  table.is_made_here = true;
  table.owner = owner_of_new(names, false);
  names.session().transaction.write_to_server(server_of(names, {name, table}));
  names.change_catalog([&](catalog::Change& change) { change.add_table(name, table); }, true);
  if (create.rows) run_steps(writing, *create.rows);
  const uint64_t count =
      ask_server(writing, {name, table}, std::move(request), create.rows ? &create.rows->plan : nullptr);
  names.session().notices.push_back(fmt::format("table \"{}\" was created on server \"{}\"", name.name, table.server));
  return count;
}

uint64_t create_here(Writing& writing, const Located& place, sql::CreateTable& create) {
  NameLookup& names = writing.names;
  if (create.on_commit != catalog::Table::OnCommit::kPreserveRows && !place.is_temporary)
    throw Error(SqlState::kInvalidTableDefinition, "ON COMMIT can only be used on temporary tables");
  if (create.rows) run_steps(writing, *create.rows);
  const std::string compacts = connectors::find_option(create.options, kAutovacuumOption).value_or("on");
  TableEditor editor(names, place,
                     {.id = random_id(),
                      .owner = owner_of_new(names, place.is_temporary),
                      .on_commit = create.on_commit,
                      .is_compacted = cast(Value::text(compacts), TypeId::kBoolean) == Value::boolean(true)});
  const auto rest = std::ranges::find_if(create.edits, [](const sql::TableEdit& edit) {
    return !std::holds_alternative<sql::AddColumn>(edit) && !std::holds_alternative<sql::CopyColumns>(edit);
  });
  std::for_each(create.edits.begin(), rest, std::bind_front(&TableEditor::apply, &editor));
  editor.check_generated_columns();
  std::for_each(rest, create.edits.end(), std::bind_front(&TableEditor::apply, &editor));
  const Located table = editor.store();
  if (!create.rows) return 0;
  sql::Step step{std::move(create.rows->plan),
                 sql::Write{table.name, "INSERT", {{}}, std::vector<size_t>(create.edits.size())}};
  std::iota(step.write->columns.begin(), step.write->columns.end(), 0);
  return write_to_table(writing, table, step);
}

void require_kind(const Located& found, std::string_view tag) {
  // As in PostgreSQL, ALTER TABLE takes any kind.
  if (tag == "ALTER TABLE" || tag == "CREATE INDEX" ||
      equal_ignoring_case(tag.substr(sizeof("ALTER")), found.relation->kind()))
    return;
  throw Error(SqlState::kWrongObjectType, "\"{}\" is not a {}", found.name.name,
              ascii_lower(tag.substr(sizeof("ALTER"))));
}

Error unsupported_edit(const Located& found, std::string_view tag) {
  return not_supported(fmt::format("{} a {}", tag == "CREATE INDEX" ? "an index on" : "this form of ALTER on",
                                   found.relation->kind()))
      .hint("{}", found.relation->foreign() != nullptr ? "Use CALL tenon.execute to change a server's table." : "");
}

void alter_stored_table(NameLookup& names, const Located& table, const sql::AlterTable& alter) {
  for (const sql::TableEdit& edit : alter.edits) {
    const auto is = [&]<typename... Kinds>() { return (std::holds_alternative<Kinds>(edit) || ...); };
    if (table.relation->query() != nullptr && alter.tag != "CREATE INDEX" &&
        !is.operator()<sql::RenameTable, sql::RenamePart, sql::SetOwner, sql::SetRowSecurity>())
      throw unsupported_edit(table, alter.tag);
  }
  const TableWriter lock(names, table, true);
  names.refresh();
  TableEditor editor(names, table, lock.definition());
  for (const sql::TableEdit& edit : alter.edits) editor.apply(edit);
  editor.store();
}

// Of a view, a sequence or a foreign table.
void alter_other(NameLookup& names, const Located& found, const sql::TableEdit& edit, std::string_view tag) {
  if (const auto* rename = std::get_if<sql::RenameTable>(&edit)) return void(rename_relation(names, found, *rename));
  if (const auto* set = std::get_if<sql::SetOwner>(&edit)) return set_owner(names, found, set->role);
  if (const auto* set = std::get_if<sql::SetRowSecurity>(&edit)) return set_row_security(names, found, *set);
  if (found.relation->foreign() != nullptr && tag != "CREATE INDEX") return alter_foreign_table(names, found, edit);
  const auto* part = std::get_if<sql::RenamePart>(&edit);
  if (found.view() == nullptr || part == nullptr || !part->is_column) throw unsupported_edit(found, tag);
  const std::string column = spelled_column(names, found, part->old_name);
  rename_column(names, found, column, part->new_name, [&] {
    const catalog::View view = with_column_renamed(names, found, column, part->new_name);
    names.change(found.is_temporary, [&](catalog::Contents& contents) { contents.put({found.name, view}); });
  });
}

}  // namespace

std::string define(NameLookup& names, sql::CreateTable& create) {
  if (create.query) return create_materialized_view(names, create);
  const bool counts = create.rows && create.has_data;
  const char* tag = create.rows ? "CREATE TABLE AS" : "CREATE TABLE";
  if (!create.has_data) create.rows.reset();
  const std::optional<catalog::ForeignTable> foreign = place_on_server(names, create);
  // With a login of the user's own, it is the server that decides.
  if (foreign && !names.rights().access().user_mappings.contains({foreign->server, names.rights().role()}))
    names.rights().require_administrator("write a target");
  const std::optional<Located> place = place_new_relation(names, create.name, create.temporary, create.if_not_exists);
  if (!place) return tag;
  Writing writing{names};
  const uint64_t count =
      foreign ? create_on_server(writing, place->name, *foreign, create) : create_here(writing, *place, create);
  report_rejects(*writing.rejects, names.session());
  return counts ? fmt::format("SELECT {}", count) : tag;
}

std::string define(NameLookup& names, const sql::AlterTable& alter) {
  const std::optional<Located> found = locate_to_alter(names, alter.name, alter.if_exists);
  if (!found) return alter.tag;
  require_kind(*found, alter.tag);
  const Cascade cascade(names);
  if (found->table() != nullptr) {
    alter_stored_table(names, *found, alter);
  } else {
    for (const sql::TableEdit& edit : alter.edits)
      alter_other(names, names.exactly(found->name).value(), edit, alter.tag);
  }
  const auto drops = [](const sql::TableEdit& edit) {
    return std::holds_alternative<sql::DropColumn>(edit) || std::holds_alternative<sql::DropConstraint>(edit);
  };
  if (std::ranges::any_of(alter.edits, drops)) cascade.report({*found});
  return alter.tag;
}

}  // namespace tenon::engine

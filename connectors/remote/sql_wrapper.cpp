#include "connectors/remote/sql_wrapper.h"

#include "cache/record.h"
#include "connectors/remembered_tables.h"
#include "connectors/remote/secrets.h"
#include "connectors/remote/sql_table.h"
#include "connectors/remote/sql_target.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/statement_context.h"

namespace tenon::connectors::remote {
namespace {

Place place_of(const TableDefinition& definition) {
  const Options& options = definition.table_options;
  Place place{
      find_option(options, kSchemaNameOption).value_or(find_option(definition.server_options, "schema").value_or("")),
      find_option(options, kTableNameOption).value_or(definition.name),
      std::string(trim_blanks(find_option(options, "query").value_or(""))),
      find_option(definition.server_options, "catalog").value_or("")};
  if (place.query.ends_with(';')) place.query.pop_back();
  return place;
}

// A server's changes cannot be seen, so a persistent Lookup of its table lasts until it is refreshed.
std::string identity_of(const TableDefinition& definition) {
  std::vector<std::string> fields{definition.server_name, definition.name};
  for (const Options* options : {&definition.server_options, &definition.table_options}) {
    for (const auto& [name, value] : *options) {
      if (name != "password" && name != "token")
        fields.push_back(name + "=" + (name == "connection" ? mask_secrets(value, value) : value));
    }
  }
  for (const Column& column : definition.columns) fields.push_back(column.name + " " + column.type.name());
  return cache::make_record(fields);
}

}  // namespace

std::string tls_mode(const Options& options) {
  const std::string mode = find_option(options, "sslmode").value_or("prefer");
  for (const char* known : {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}) {
    if (ascii_lower(mode) == known) return known;
  }
  throw bad_option("sslmode", mode, "disable, allow, prefer, require, verify-ca or verify-full");
}

void SqlWrapper::check_server_options(const Options& options) const {
  std::vector<std::string_view> known = kind_.own_options;
  known.insert(known.end(), {"user", "password", "password_env", "connect_timeout", "query_timeout"});
  check_option_names(options, known, fmt::format("{} server", kind_.name));
  static_cast<void>(Login::from(options, false));
  // It becomes a file's name, and Trino folds a catalog's to lower case.
  const std::optional<std::string> catalog = find_option(options, kTrinoCatalogOption);
  if (catalog &&
      (catalog->empty() || catalog->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos))
    throw bad_option(kTrinoCatalogOption, *catalog, "a name of lower-case letters, digits, _ and -");
  kind_.check_own_options(options);
}

void SqlWrapper::check_table_options(const Options& options) const {
  check_option_names(options, {kSchemaNameOption, kTableNameOption, "query", "on_error"},
                     fmt::format("{} table", kind_.name));
  static_cast<void>(rejects_bad_rows(options));
  if (options.contains("query") && (options.size() > 1 || trim_blanks(options.at("query")).empty())) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"query\" must hold a query, and stand alone");
  }
}

std::shared_ptr<const Server> SqlWrapper::server_of(const TableDefinition& definition) const {
  check_server_options(definition.server_options);
  check_table_options(definition.table_options);
  return std::make_shared<Server>(definition, kind_.name, kind_.connect,
                                  kind_.write ? std::optional<std::string>("") : std::nullopt);
}

std::vector<RemoteTable> SqlWrapper::list_tables(const TableDefinition& server, std::string_view schema,
                                                 const Caller& caller) const {
  std::optional<std::vector<std::string>> names;
  Lease lease(server_of(server), caller.cancellation);
  std::map<std::string, TableComments> comments;
  lease.run([&](Connection& connection) {
    names = connection.list_tables(std::string(schema));
    if (!names) return;
    for (const auto& [table, column, text] : connection.list_comments(std::string(schema))) {
      if (find_invalid_utf8(text) == std::string::npos) comments[table][column] = text;
    }
  });
  lease.release();
  if (!names) {
    throw Error(SqlState::kInvalidSchemaName, "schema \"{}\" is not present on server \"{}\"", schema,
                server.server_name)
        .hint("A name with capitals needs double quotes. MySQL's schemas are its databases.");
  }
  std::vector<RemoteTable> tables;
  for (const std::string& name : *names) {
    tables.push_back({name,
                      {{std::string(kSchemaNameOption), std::string(schema)}, {std::string(kTableNameOption), name}},
                      std::move(comments[name])});
  }
  return tables;
}

std::shared_ptr<const Table> SqlWrapper::open(const TableDefinition& definition, const Caller& caller) const {
  std::string identity = identity_of(definition);
  if (auto remembered =
          RememberedTables::find(identity, [this, definition, caller] { return open(definition, caller); }))
    return remembered;
  auto table = std::make_shared<SqlTable>(server_of(definition), place_of(definition), definition.columns, caller);
  table->identity = std::move(identity);
  return table;
}

ChangeTarget SqlWrapper::to_change(std::shared_ptr<const Table> table, bool locks_rows) const {
  return table->remote()->to_change(locks_rows);
}

uint64_t SqlWrapper::write(const TableDefinition& definition, const WriteRequest& request,
                           const Caller& /*caller*/) const {
  const Place place = place_of(definition);
  if (!place.query.empty()) throw not_supported("writing to a table that is defined by a query");
  const std::shared_ptr<const Server> server = server_of(definition);
  const auto open = [server](ServerUse use) {
    const std::shared_ptr<Cancellation> cancellation = StatementContext::current()->cancellation;
    const auto lease = std::make_shared<std::optional<Lease>>(std::in_place, server, cancellation, use);
    return TargetAccess{[lease](const auto& work) { (*lease)->run(work); },
                        [=] {
                          // Clearing up after a cancellation must not be cancelled itself.
                          lease->emplace(server,
                                         cancellation->is_due() ? std::make_shared<Cancellation>() : cancellation, use);
                        },
                        [lease] { (*lease)->release(); }};
  };
  if (!kind_.write) return write_to({open}, place, definition, request);
  request.leave_transaction(fmt::format("a write to {} server", kind_.name));
  const TargetAccess access = open(ServerUse::kApart);
  const uint64_t count = kind_.write(access, place, definition, request);
  access.release();
  return count;
}

}  // namespace tenon::connectors::remote

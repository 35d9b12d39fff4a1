#include "engine/tables/upkeep.h"

#include "core/names.h"
#include "core/parse.h"
#include "engine/caches.h"
#include "engine/tables/sequences.h"
#include "engine/tables/table_writer.h"
#include "engine/transaction/commands.h"
#include "engine/write/foreign_keys.h"
#include "engine/write/steps.h"
#include "sql/text/script.h"
#include "storage/compaction.h"

namespace tenon::engine {
namespace {

// With those that refer to them.
std::vector<Located> tables_to_truncate(NameLookup& names, const sql::Truncate& request) {
  std::vector<Located> tables;
  const auto has = [&](const catalog::RelationName& name) {
    return std::ranges::count(tables, name, &Located::name) > 0;
  };
  for (const sql::QualifiedName& name : request.tables) {
    if (const Located table = names.locate(name, names.session().settings.search_path); !has(table.name))
      tables.push_back(table);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    const Located table = tables[i];
    if (!table.is_temporary) names.rights().require(*table.relation, catalog::Privilege::kTruncate);
    if (table.relation->foreign() != nullptr) {
      if (request.restarts_identities || request.dependents == catalog::Dependents::kCascade)
        throw not_supported("RESTART IDENTITY or CASCADE on a foreign table").hint("Use CALL tenon.execute.");
      continue;
    }
    if (table.table() == nullptr || table.relation->query() != nullptr)
      throw Error(SqlState::kWrongObjectType, "\"{}\" is not a table", table.name.name);
    for (const Reference& reference : references_to(names.contents_of(table), table.name)) {
      if (has(reference.from)) continue;
      if (request.dependents == catalog::Dependents::kRestrict) {
        throw Error(SqlState::kFeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint")
            .detail("Table \"{}\" references \"{}\".", reference.from.name, table.name.name)
            .hint("Truncate table \"{}\" at the same time, or use TRUNCATE ... CASCADE.", reference.from.name);
      }
      tables.push_back(names.exactly(reference.from).value());
      names.session().notices.push_back(fmt::format("truncate cascades to table \"{}\"", reference.from.name));
    }
  }
  return tables;
}

void compact_thoroughly(NameLookup& names, const Located& table) {
  const TableWriter writer(names, table, true);
  catalog::TableState state = writer.state();
  const storage::Home home = writer.home();
  const storage::CompactionScope scope{table.is_temporary, home.draft && !writer.definition().columns.empty(), true};
  bool has_changed = false;
  while (const std::optional<storage::Compaction> compaction = choose_compaction(state.rows, scope)) {
    replace(state.rows, *compaction, rewrite(*compaction, writer.definition().shape(), state.rows, home));
    has_changed = true;
  }
  if (has_changed) writer.put(std::move(state));
}

// They would part the server's transaction from Tenon's.
void refuse_transaction_control(std::string_view sql) {
  constexpr std::array<std::string_view, 8> kVerbs{"begin",    "start", "commit",    "end",
                                                   "rollback", "abort", "savepoint", "release"};
  for (const sql::StatementText& part : sql::split_script(sql)) {
    std::string_view text = trim_blanks(part.text);
    const std::string verb = ascii_lower(take_while(text, is_letter));
    // Later in a text, BEGIN and END may belong to a trigger's or a procedure's body.
    const bool is_of_body = part.text.data() != trim_blanks(sql).data() && (verb == "begin" || verb == "end");
    if (std::ranges::count(kVerbs, verb) > 0 && !is_of_body)
      throw not_supported("a statement on transactions in tenon.execute")
          .hint("Use Tenon's own BEGIN and COMMIT around the CALL.");
  }
}

}  // namespace

std::string truncate(NameLookup& names, const sql::Truncate& request) {
  require_writable(names.session());
  const std::vector<Located> tables = tables_to_truncate(names, request);
  for (const Located& table : tables) {
    if (table.is_temporary) continue;
    table.table() != nullptr ? names.session().transaction.write_to_store()
                             : names.session().transaction.write_to_server(server_of(names, *table.relation));
  }
  Writing writing{names};
  std::vector<Located> sequences;
  for (const Located& table : tables) {
    if (table.table() == nullptr) {
      ask_server(writing, *table.relation, {connectors::WriteKind::kTruncate});
      continue;
    }
    TableWriter(names, table, true).erase_all();
    if (request.restarts_identities) std::ranges::move(sequences_of(names, table.name), std::back_inserter(sequences));
  }
  for (const Located& own : sequences) {
    if (!own.is_temporary) names.rights().require_owner(*own.relation);
    sql::SequenceOptions restart;
    restart.restart.emplace();
    const catalog::Sequence sequence = make_sequence(names, own.relation->sequence(), restart, own.is_temporary);
    names.change(own.is_temporary, [&](catalog::Contents& contents) { contents.put({own.name, sequence}); });
  }
  return "TRUNCATE TABLE";
}

// A table's statistics are always those of its rows, so ANALYZE has only to find it.
std::string vacuum(NameLookup& names, const sql::Vacuum& request) {
  std::vector<Located> tables = request.tables.empty() ? names.all() : std::vector<Located>();
  for (const sql::QualifiedName& name : request.tables)
    tables.push_back(names.locate(name, names.session().settings.search_path));
  if (request.only_analyzes) return "ANALYZE";
  require_no_block(names.session(), "VACUUM");
  for (const Located& table : tables) {
    if (table.table() != nullptr && (table.is_temporary || names.rights().owns(*table.relation))) {
      compact_thoroughly(names, table);
    } else if (!request.tables.empty()) {
      names.session().notices.push_back(
          fmt::format("skipping \"{}\", which is not a stored table of yours", table.name.name));
    }
  }
  names.session().database->catalog().remove_old_files(true);
  return "VACUUM";
}

bool call_server_procedure(NameLookup& names, const sql::Call& call) {
  if (call.name.schema != kSystemSchema || call.name.name != "execute" || call.arguments.size() != 2) return false;
  names.rights().require_administrator("write a target");
  const catalog::Server& server = names.catalog().server(call.arguments[0]);
  if (server.wrapper == connectors::kFilesWrapper)
    throw Error(SqlState::kWrongObjectType, "server \"{}\" is a folder of files, and runs no SQL", server.name);
  if (sql::split_script(call.arguments[1]).empty())
    throw Error(SqlState::kSyntaxError, "tenon.execute has been given no SQL");
  refuse_transaction_control(call.arguments[1]);
  Writing writing{names};
  ask_server(writing, {{"", server.name}, catalog::ForeignTable{server.name}},
             {.kind = connectors::WriteKind::kStatement, .query = call.arguments[1]});
  names.session().database->recent_tables().forget();
  return true;
}

}  // namespace tenon::engine

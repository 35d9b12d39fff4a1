// The tables that each version of the catalog's format adds.
#include <array>

#include "catalog/catalog_file.h"

namespace tenon::catalog {
namespace {

// Deleting a server or a relation deletes its parts.
constexpr std::string_view kTables = R"sql(
CREATE TABLE schemas (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE servers (name TEXT PRIMARY KEY, wrapper TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE server_options (
  server TEXT REFERENCES servers ON DELETE CASCADE, name TEXT, value TEXT NOT NULL,
  PRIMARY KEY (server, name)) WITHOUT ROWID;
CREATE TABLE relations (
  id INTEGER PRIMARY KEY, schema TEXT NOT NULL, name TEXT NOT NULL, server TEXT, sql TEXT, base_directory TEXT,
  UNIQUE (schema, name), CHECK ((server IS NULL) <> (sql IS NULL)));
CREATE TABLE table_options (
  relation INTEGER REFERENCES relations ON DELETE CASCADE, name TEXT, value TEXT NOT NULL,
  PRIMARY KEY (relation, name)) WITHOUT ROWID;
CREATE TABLE columns (
  relation INTEGER REFERENCES relations ON DELETE CASCADE, position INTEGER, name TEXT NOT NULL,
  type TEXT, size INTEGER, scale INTEGER, nullable INTEGER,
  PRIMARY KEY (relation, position)) WITHOUT ROWID;
CREATE TABLE view_reads (
  relation INTEGER REFERENCES relations ON DELETE CASCADE, position INTEGER, schema TEXT NOT NULL, name TEXT NOT NULL,
  PRIMARY KEY (relation, position)) WITHOUT ROWID;
CREATE TABLE view_search_paths (
  relation INTEGER REFERENCES relations ON DELETE CASCADE, position INTEGER, schema TEXT NOT NULL,
  PRIMARY KEY (relation, position)) WITHOUT ROWID;
)sql";

constexpr std::string_view kAccessTables = R"sql(
CREATE TABLE roles (
  name TEXT PRIMARY KEY, id INTEGER NOT NULL, login INTEGER NOT NULL, administrator INTEGER NOT NULL,
  verifier TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE memberships (
  member TEXT REFERENCES roles ON DELETE CASCADE, role TEXT, PRIMARY KEY (member, role)) WITHOUT ROWID;
CREATE TABLE grants (
  schema TEXT, relation TEXT, grantee TEXT, privilege TEXT, PRIMARY KEY (schema, relation, grantee, privilege)) WITHOUT ROWID;
CREATE TABLE view_owners (relation INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE, owner TEXT NOT NULL);
INSERT INTO grants VALUES ('public', '', 'public', 'USAGE');
)sql";

constexpr std::string_view kScorecardTables = R"sql(
CREATE TABLE rules (
  scorecard TEXT, name TEXT, source TEXT NOT NULL, condition TEXT NOT NULL, threshold REAL NOT NULL,
  search_path TEXT NOT NULL, base_directory TEXT NOT NULL, PRIMARY KEY (scorecard, name)) WITHOUT ROWID;
CREATE TABLE scores (
  scorecard TEXT, run INTEGER, started INTEGER NOT NULL, rule TEXT, rows INTEGER NOT NULL, valid_rows INTEGER NOT NULL,
  threshold REAL NOT NULL, PRIMARY KEY (scorecard, run, rule)) WITHOUT ROWID;
)sql";

constexpr std::string_view kPinTables = R"sql(
CREATE TABLE view_pins (
  relation INTEGER REFERENCES relations ON DELETE CASCADE, place TEXT, position INTEGER, name TEXT NOT NULL,
  source TEXT NOT NULL, PRIMARY KEY (relation, place, position)) WITHOUT ROWID;
CREATE TABLE table_headers (
  relation INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE, header_names TEXT NOT NULL);
CREATE TABLE types (schema TEXT, name TEXT, definition TEXT NOT NULL, PRIMARY KEY (schema, name)) WITHOUT ROWID;
)sql";

constexpr std::string_view kStoreTables = R"sql(
CREATE TABLE commits (number INTEGER NOT NULL, definitions_version INTEGER NOT NULL);
INSERT INTO commits VALUES (0, 0);
CREATE TABLE stored_relations (schema TEXT, name TEXT, definition TEXT NOT NULL, PRIMARY KEY (schema, name)) WITHOUT ROWID;
CREATE TABLE tables_made_here (relation INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE);
CREATE TABLE table_states (
  id INTEGER PRIMARY KEY, version INTEGER NOT NULL, next_row INTEGER NOT NULL, live_rows INTEGER NOT NULL,
  is_populated INTEGER NOT NULL, refreshed INTEGER NOT NULL, tried INTEGER NOT NULL, micros INTEGER NOT NULL, error TEXT NOT NULL);
CREATE TABLE segments (
  table_id INTEGER, first_row INTEGER, place INTEGER NOT NULL, rows INTEGER NOT NULL, part INTEGER NOT NULL, file TEXT,
  bytes INTEGER, footer_checksum INTEGER, PRIMARY KEY (table_id, first_row)) WITHOUT ROWID;
CREATE TABLE inline_parts (part INTEGER PRIMARY KEY, frames BLOB NOT NULL);
CREATE TABLE deleted_rows (table_id INTEGER, page INTEGER, bits BLOB NOT NULL, PRIMARY KEY (table_id, page));
CREATE TABLE counters (id INTEGER PRIMARY KEY, changes INTEGER NOT NULL, last INTEGER NOT NULL, is_called INTEGER NOT NULL);
CREATE TABLE retired_files (file TEXT PRIMARY KEY, retired INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE receipts (run TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
)sql";

constexpr std::string_view kCheckOptionTables = R"sql(
CREATE TABLE view_checks (relation INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE, cascades INTEGER NOT NULL);
)sql";

constexpr std::string_view kPolicyTables = R"sql(
CREATE TABLE role_options (role TEXT, name TEXT, value TEXT, PRIMARY KEY (role, name, value)) WITHOUT ROWID;
CREATE TABLE role_settings (role TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (role, name)) WITHOUT ROWID;
CREATE TABLE column_grants (
  schema TEXT, relation TEXT, grantee TEXT, privilege TEXT, name TEXT,
  PRIMARY KEY (schema, relation, grantee, privilege, name)) WITHOUT ROWID;
CREATE TABLE owner_revocations (
  schema TEXT, relation TEXT, privilege TEXT, PRIMARY KEY (schema, relation, privilege)) WITHOUT ROWID;
CREATE TABLE default_grants (
  creator TEXT, schema TEXT, kind TEXT, grantee TEXT, privilege TEXT,
  PRIMARY KEY (creator, schema, kind, grantee, privilege)) WITHOUT ROWID;
CREATE TABLE schema_owners (schema TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE table_owners (relation INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE, owner TEXT NOT NULL);
CREATE TABLE row_security (
  schema TEXT, relation TEXT, enabled TEXT NOT NULL, forced TEXT NOT NULL, PRIMARY KEY (schema, relation)) WITHOUT ROWID;
CREATE TABLE policies (
  schema TEXT, relation TEXT, name TEXT, permissive TEXT NOT NULL, command TEXT NOT NULL, roles TEXT NOT NULL,
  visible TEXT NOT NULL, with_check TEXT NOT NULL, PRIMARY KEY (schema, relation, name)) WITHOUT ROWID;
CREATE TABLE user_mappings (server TEXT, role TEXT, options TEXT NOT NULL, PRIMARY KEY (server, role)) WITHOUT ROWID;
CREATE TABLE comments (
  schema TEXT, name TEXT, kind INTEGER, part TEXT, text TEXT NOT NULL, imported INTEGER NOT NULL,
  PRIMARY KEY (schema, name, kind, part)) WITHOUT ROWID;
)sql";

constexpr std::array kMigrations{kTables,      kAccessTables,      kScorecardTables, kPinTables,
                                 kStoreTables, kCheckOptionTables, kPolicyTables};

}  // namespace

int64_t CatalogFile::version() { return connectors::sqlite::query_integer(database_, "PRAGMA user_version"); }

void CatalogFile::raise_to(int64_t wanted) {
  static_assert(kMigrations.size() == kNewestVersion);
  for (int64_t reached = version(); reached < wanted; ++reached)
    database_.execute(fmt::format("{} PRAGMA user_version = {};", kMigrations[reached], reached + 1));
}

}  // namespace tenon::catalog

#include "catalog/catalog_file.h"

#include "cache/type_record.h"
#include "catalog/privacy.h"
#include "catalog/relation_record.h"
#include "core/interrupts.h"
#include "core/random_id.h"

namespace tenon::catalog {
namespace {

using connectors::sqlite::Database;
using connectors::sqlite::query_integer;
using connectors::sqlite::Statement;

constexpr int64_t kApplicationId = kCatalogApplicationId;

Error damaged_catalog(const Database& database) {
  return Error(SqlState::kDataCorrupted, "{} is damaged", database.description()).hint("Restore it from a copy.");
}

// The row has the type's name, size and scale from column `first` on, or in its place the whole type as a record.
std::optional<Type> stored_type(const Statement& row, int first) {
  if (std::optional<Type> whole = cache::type_in_record(row.text(first))) return whole;
  std::vector<int> modifiers;
  if (row.integer(first + 1) > 0) modifiers.push_back(static_cast<int>(row.integer(first + 1)));
  if (row.integer(first + 2) > 0) modifiers.push_back(static_cast<int>(row.integer(first + 2)));
  return type_from_name(row.text(first), modifiers);
}

// Calls `visit` for each row, with the part of a relation whose id is in the row's first column.
template <typename Part, typename Visit>
void load_parts(Database& database, std::map<int64_t, Relation>& relations, const std::string& sql, Visit visit) {
  for (Statement row(database, sql); row.step();) {
    const auto owner = relations.find(row.integer(0));
    Part* part = owner == relations.end() ? nullptr : std::get_if<Part>(&owner->second.definition);
    if (part == nullptr) throw damaged_catalog(database);
    visit(*part, row);
  }
}

std::map<int64_t, Relation> load_relations(Database& database, const std::filesystem::path& directory, bool has_pins) {
  std::map<int64_t, Relation> relations;
  for (Statement row(database, "SELECT id, schema, name, server, sql, base_directory FROM relations"); row.step();) {
    Relation& relation = relations[row.integer(0)];
    relation.name = {row.string(1), row.string(2)};
    if (row.text(3).empty()) {
      relation.definition = View{.sql = row.string(4), .base_directory = (directory / row.text(5)).lexically_normal()};
    } else {
      relation.definition = ForeignTable{.server = row.string(3)};
    }
  }
  load_parts<ForeignTable>(
      database, relations, "SELECT relation, name, value FROM table_options",
      [](ForeignTable& table, const Statement& row) { table.options[row.string(1)] = row.text(2); });
  load_parts<ForeignTable>(database, relations,
                           "SELECT relation, name, type, size, scale, nullable FROM columns WHERE type IS NOT NULL "
                           "ORDER BY relation, position",
                           [&](ForeignTable& table, const Statement& row) {
                             const std::optional<Type> type = stored_type(row, 2);
                             if (!type) throw damaged_catalog(database);
                             table.columns.push_back({row.string(1), *type, row.integer(5) != 0});
                           });
  load_parts<View>(database, relations,
                   "SELECT relation, name FROM columns WHERE type IS NULL ORDER BY relation, position",
                   [](View& view, const Statement& row) { view.column_names.push_back(row.string(1)); });
  load_parts<View>(database, relations, "SELECT relation, schema, name FROM view_reads ORDER BY relation, position",
                   [](View& view, const Statement& row) {
                     view.reads.push_back({row.string(1), row.string(2)});
                   });
  load_parts<View>(database, relations, "SELECT relation, schema FROM view_search_paths ORDER BY relation, position",
                   [](View& view, const Statement& row) { view.search_path.push_back(row.string(1)); });
  if (has_pins) {
    load_parts<ForeignTable>(database, relations, "SELECT relation, header_names FROM table_headers",
                             [](ForeignTable& table, const Statement& row) { table.header_names = row.text(1); });
    load_parts<View>(database, relations,
                     "SELECT relation, place, name, source FROM view_pins ORDER BY relation, place, position",
                     [](View& view, const Statement& row) {
                       view.pins[row.string(1)].push_back({row.string(2), row.string(3)});
                     });
  }
  return relations;
}

// SQLite would make the file readable by all, and gives its side files the same mode.
const std::filesystem::path& created_if_missing(const std::filesystem::path& path) {
  create_private_file(path);
  return path;
}

}  // namespace

CatalogFile::CatalogFile(const std::filesystem::path& path)
    : file_(path, "the open catalog"),
      database_(created_if_missing(path), Database::Access::kWrite, fmt::format("catalog \"{}\"", path.native())),
      directory_(canonical(path).parent_path()) {
  if (!is_blank()) return;
  make_private(path);
  run_between("BEGIN IMMEDIATE", "COMMIT", [&] {
    if (!is_blank()) return;  // another process came first
    database_.execute(fmt::format("PRAGMA application_id = {}", kApplicationId));
    raise_to(kFirstVersion);
  });
}

Error CatalogFile::damaged() const { return damaged_catalog(database_); }

// SQLite notices neither a rename over its file nor a copy into it that has seen as many commits.
const std::shared_ptr<const storage::Folder>& CatalogFile::follow_path() {
  const auto stamp = FileStamp::of(file_.path());
  if (is_writing_ || stamp == stamp_) return folder_;
  stamp_.reset();
  loaded_version_.reset();
  database_.reopen(file_.path());
  // A commit is the removal of its journal, which must be on disk before any file that it has retired goes.
  database_.execute("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA");
  if (is_blank()) throw damaged();
  check_format();
  std::error_code failure;
  const std::filesystem::path resolved = canonical(file_.path(), failure);
  if (failure) throw system_error("open " + database_.description(), failure.value());
  directory_ = resolved.parent_path();
  if (const storage::Folder own(resolved); !folder_ || folder_->path() != own.path())
    folder_ = std::make_shared<storage::Folder>(own);
  stamp_ = stamp;
  return folder_;
}

bool CatalogFile::is_blank() {
  return query_integer(database_, "PRAGMA application_id") == 0 &&
         query_integer(database_, "PRAGMA schema_version") == 0;
}

void CatalogFile::check_format() {
  if (query_integer(database_, "PRAGMA application_id") != kApplicationId) {
    throw Error(SqlState::kBadFileFormat, "{} is a SQLite database, but not a Tenon catalog", database_.description())
        .hint("To read its tables, use CREATE SERVER name FOREIGN DATA WRAPPER sqlite OPTIONS (path '...').");
  }
  if (version() < kFirstVersion || version() > kNewestVersion) {
    throw Error(SqlState::kFeatureNotSupported, "{} has format version {}, and this Tenon reads up to version {}",
                database_.description(), version(), kNewestVersion)
        .hint("Use a newer Tenon.");
  }
}

void CatalogFile::run_between(const std::string& begin, const std::string& end, const std::function<void()>& work) {
  database_.execute(begin);
  try {
    work();
    database_.execute(end);
  } catch (...) {
    database_.roll_back();
    throw;
  }
}

void CatalogFile::write(const std::function<void()>& work) {
  follow_path();
  is_writing_ = true;
  bool is_committing = false;
  try {
    run_between("BEGIN IMMEDIATE", "COMMIT", [&] {
      work();
      finish_regardless();
      is_committing = true;
    });
  } catch (...) {
    is_writing_ = false;
    if (!is_committing) throw;
    stamp_.reset();
    if (const Error error = current_error(); error.state() == SqlState::kIoError) throw commit_in_doubt(error);
    throw;
  }
  is_writing_ = false;
  // Otherwise each change would be followed by loading the catalog again.
  if (const auto stamp = FileStamp::of(file_.path()); stamp.inode == stamp_->inode) stamp_ = stamp;
}

std::optional<Contents> CatalogFile::load_if_changed(const Contents& known) {
  std::optional<Contents> contents;
  // A savepoint is a transaction that may also lie within write().
  run_between("SAVEPOINT load", "RELEASE load", [&] {
    const int64_t data_version = query_integer(database_, "PRAGMA data_version");
    if (data_version == loaded_version_) return;
    contents = load(known);
    // Whoever may only read the file cannot change its mode, and reading it tells nobody else anything.
    if (holds_secrets(*contents)) make_private(file_.path());
    read_version_ = data_version;
  });
  return contents;
}

Contents CatalogFile::load(const Contents& known) {
  check_format();
  if (version() < kStoreVersion) return load_definitions();
  Statement last(database_, "SELECT number, definitions_version FROM commits");
  if (!last.step()) throw damaged();
  Contents contents = last.integer(1) == known.definitions_version ? known : load_definitions();
  contents.commit = last.integer(0);
  contents.definitions_version = last.integer(1);
  load_states(contents, known);
  return contents;
}

Contents CatalogFile::load_definitions() {
  Contents contents;
  for (Statement row(database_, "SELECT name FROM schemas"); row.step();) contents.schemas.insert(row.string(0));
  for (Statement row(database_, "SELECT name, wrapper FROM servers"); row.step();) {
    contents.servers[row.string(0)] = {row.string(0), row.string(1)};
  }
  for (Statement row(database_, "SELECT server, name, value FROM server_options"); row.step();) {
    const auto server = contents.servers.find(row.string(0));
    if (server == contents.servers.end()) throw damaged();
    server->second.options[row.string(1)] = row.text(2);
  }
  std::map<int64_t, Relation> relations = load_relations(database_, directory_, version() >= kPinVersion);
  if (version() >= kAccessVersion) {
    contents.access = load_access();
    load_parts<View>(database_, relations, "SELECT relation, owner FROM view_owners",
                     [](View& view, const Statement& row) { view.owner = row.text(1); });
  }
  if (version() >= kScorecardVersion) load_rules(contents);
  if (version() >= kTypeVersion) load_types(contents);
  if (version() >= kStoreVersion) {
    load_parts<ForeignTable>(database_, relations, "SELECT relation FROM tables_made_here",
                             [](ForeignTable& table, const Statement& /*row*/) { table.is_made_here = true; });
    load_stored_relations(contents);
  }
  if (version() >= kCheckOptionVersion) {
    load_parts<View>(database_, relations, "SELECT relation, cascades FROM view_checks",
                     [](View& view, const Statement& row) {
                       view.check_option = row.integer(1) != 0 ? CheckOption::kCascaded : CheckOption::kLocal;
                     });
  }
  if (version() >= kPolicyVersion) {
    load_parts<ForeignTable>(database_, relations, "SELECT relation, owner FROM table_owners",
                             [](ForeignTable& table, const Statement& row) { table.owner = row.text(1); });
    load_comments(contents);
  }
  for (auto& [id, relation] : relations) contents.put(std::move(relation));
  return contents;
}

void CatalogFile::load_types(Contents& contents) {
  for (Statement row(database_, "SELECT schema, name, definition FROM types"); row.step();) {
    const std::optional<Type> type = cache::type_in_record(row.text(2));
    if (!type) throw damaged();
    contents.types[{row.string(0), row.string(1)}] = *type;
  }
}

void CatalogFile::save_types(const Contents& before, const Contents& after) {
  raise_to(kTypeVersion);
  for (const auto& [name, type] : before.types) {
    if (!after.types.contains(name)) run("DELETE FROM types WHERE schema = ? AND name = ?", name.schema, name.name);
  }
  for (const auto& [name, type] : after.types) {
    if (const auto old = before.types.find(name); old != before.types.end() && old->second == type) continue;
    const std::string definition = cache::record_of_type(type);
    run("REPLACE INTO types VALUES (?, ?, ?)", name.schema, name.name, definition);
  }
}

void CatalogFile::save(const Contents& before, Contents& after) {
  const bool has_redefined = save_definitions(before, after);
  if (version() < kStoreVersion) return;
  after.commit = before.commit + 1;
  after.definitions_version =
      has_redefined || before.definitions_version == 0 ? random_id() : before.definitions_version;
  run("UPDATE commits SET number = ?, definitions_version = ?", static_cast<int64_t>(after.commit),
      after.definitions_version);
  save_states(before, after);
}

bool CatalogFile::save_definitions(const Contents& before, const Contents& after) {
  const int64_t changes = query_integer(database_, "SELECT total_changes()");
  if (adds_secrets(before, after) && !make_private(file_.path())) {
    throw Error(SqlState::kInsufficientPrivilege, "{} would hold a secret, but other accounts can read it",
                database_.description())
        .hint("Have its owner run chmod 600 on it, or chmod 660 to share it with a group.");
  }
  if (before.access != after.access) save_access(before.access, after.access);
  save_comments(before, after);
  if (before.rules != after.rules) save_rules(before, after);
  if (before.types != after.types) save_types(before, after);
  for (const std::string& name : before.schemas) {
    if (!after.schemas.contains(name)) run("DELETE FROM schemas WHERE name = ?", name);
  }
  for (const std::string& name : after.schemas) {
    if (!before.schemas.contains(name)) run("INSERT INTO schemas VALUES (?)", name);
  }
  visit_differing(before.servers, after.servers,
                  [&](const Server& server) { run("DELETE FROM servers WHERE name = ?", server.name); });
  visit_differing(after.servers, before.servers, [&](const Server& server) { insert(server); });
  before.relations.for_each_differing(after.relations, [&](const auto& relation) { erase(*relation, after); });
  after.relations.for_each_differing(before.relations, [&](const auto& relation) { insert(*relation); });
  return query_integer(database_, "SELECT total_changes()") != changes;
}

void CatalogFile::erase(const Relation& relation, const Contents& after) {
  const auto& [schema, name] = relation.name;
  if (relation.foreign() != nullptr || relation.view() != nullptr)
    return run("DELETE FROM relations WHERE schema = ? AND name = ?", schema, name);
  run("DELETE FROM stored_relations WHERE schema = ? AND name = ?", schema, name);
  if (relation.sequence() == nullptr) return;
  const Relation* next = after.find(relation.name);
  const int64_t counter = relation.sequence()->counter->id();
  if (next == nullptr || next->sequence() == nullptr || next->sequence()->counter->id() != counter)
    run("DELETE FROM counters WHERE id = ?", counter);
}

void CatalogFile::insert(const Server& server) {
  run("INSERT INTO servers VALUES (?, ?)", server.name, server.wrapper);
  for (const auto& [name, value] : server.options)
    run("INSERT INTO server_options VALUES (?, ?, ?)", server.name, name, value);
}

void CatalogFile::insert(const Relation& relation) {
  if (relation.table() != nullptr || relation.sequence() != nullptr) {
    raise_to(kStoreVersion);
    run("INSERT INTO stored_relations VALUES (?, ?, ?)", relation.name.schema, relation.name.name,
        record_of_relation(relation, directory_));
    if (relation.sequence() == nullptr) return;
    run("INSERT OR IGNORE INTO counters VALUES (?, -1, 0, 0)", relation.sequence()->counter->id());
    return save_counter(*relation.sequence()->counter);
  }
  const int64_t id = query_integer(database_, "SELECT max(id) FROM relations") + 1;
  int64_t position = 0;
  if (const ForeignTable* table = relation.foreign()) {
    run("INSERT INTO relations VALUES (?, ?, ?, ?, NULL, NULL)", id, relation.name.schema, relation.name.name,
        table->server);
    for (const auto& [name, value] : table->options) run("INSERT INTO table_options VALUES (?, ?, ?)", id, name, value);
    for (const auto& [name, type, nullable] : table->columns) {
      const int64_t size = type.id == TypeId::kNumeric ? type.precision : type.length;
      const bool is_told_by_name = type.is_basic() && (type.length == 0 || type.is_string());
      if (!is_told_by_name) raise_to(kTypeVersion);
      const std::string stored = is_told_by_name ? std::string(type.internal_name()) : cache::record_of_type(type);
      run("INSERT INTO columns VALUES (?, ?, ?, ?, ?, ?, ?)", id, position++, name, stored, size, int64_t{type.scale},
          int64_t{nullable});
    }
    if (table->is_made_here) {
      raise_to(kStoreVersion);
      run("INSERT INTO tables_made_here VALUES (?)", id);
    }
    if (!table->owner.empty()) {
      raise_to(kPolicyVersion);
      run("INSERT INTO table_owners VALUES (?, ?)", id, table->owner);
    }
    if (table->header_names.empty()) return;
    raise_to(kPinVersion);
    run("INSERT INTO table_headers VALUES (?, ?)", id, table->header_names);
    return;
  }
  const View& view = *relation.view();
  run("INSERT INTO relations VALUES (?, ?, ?, NULL, ?, ?)", id, relation.name.schema, relation.name.name, view.sql,
      view.base_directory.lexically_relative(directory_).native());
  if (!view.owner.empty()) run("INSERT INTO view_owners VALUES (?, ?)", id, view.owner);
  for (const std::string& name : view.column_names) {
    run("INSERT INTO columns (relation, position, name) VALUES (?, ?, ?)", id, position++, name);
  }
  position = 0;
  for (const RelationName& read : view.reads)
    run("INSERT INTO view_reads VALUES (?, ?, ?, ?)", id, position++, read.schema, read.name);
  position = 0;
  for (const std::string& schema : view.search_path)
    run("INSERT INTO view_search_paths VALUES (?, ?, ?)", id, position++, schema);
  if (view.check_option != CheckOption::kNone) {
    raise_to(kCheckOptionVersion);
    run("INSERT INTO view_checks VALUES (?, ?)", id, int64_t{view.check_option == CheckOption::kCascaded});
  }
  if (!view.pins.empty()) raise_to(kPinVersion);
  for (const auto& [place, columns] : view.pins) {
    position = 0;
    for (const auto& [name, source] : columns)
      run("INSERT INTO view_pins VALUES (?, ?, ?, ?, ?)", id, place, position++, name, source);
  }
}

}  // namespace tenon::catalog

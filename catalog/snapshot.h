// The catalog's objects at one moment.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "catalog/access.h"
#include "catalog/comment.h"
#include "catalog/relation_index.h"
#include "catalog/rule.h"
#include "catalog/shared_map.h"
#include "catalog/table.h"
#include "connectors/registry.h"

namespace tenon::catalog {

// These two always exist.
inline constexpr std::string_view kPublicSchema = "public";
inline constexpr std::string_view kFilesServer = "files";

struct Server {
  std::string name;
  std::string wrapper;
  connectors::Options options;

  bool operator==(const Server&) const = default;
};

struct ForeignTable {
  std::string server;
  connectors::Options options;
  std::vector<Column> columns;  // empty means infer
  // What the option of that name would have said when the file was first read. Empty if it could not tell.
  std::string header_names;
  bool is_made_here = false;  // by CREATE TABLE, so DROP TABLE drops it on its server
  std::string owner;          // empty for the catalog's

  bool operator==(const ForeignTable&) const = default;
};

// Whether `view` reads a relation that `before` does not. Only then can it close a circle by taking that one's place.
[[nodiscard]] bool reads_more(const View& view, const View& before);

struct Relation {
  RelationName name;
  std::variant<ForeignTable, View, Table, Sequence> definition;

  // All but one are null.
  [[nodiscard]] const ForeignTable* foreign() const { return std::get_if<ForeignTable>(&definition); }
  [[nodiscard]] const View* view() const { return std::get_if<View>(&definition); }
  [[nodiscard]] const Table* table() const { return std::get_if<Table>(&definition); }
  [[nodiscard]] const Sequence* sequence() const { return std::get_if<Sequence>(&definition); }

  // That of a view, materialized or not; else null.
  [[nodiscard]] const View* query() const;
  // As messages name it: "materialized view".
  [[nodiscard]] std::string_view kind() const;
  // Empty for the catalog's owner.
  [[nodiscard]] std::string_view owner() const;
  void set_owner(const std::string& role);
  // The relations that its definition names.
  [[nodiscard]] std::vector<RelationName> reads() const;

  bool operator==(const Relation&) const = default;
};

// A session keeps its temporary relations in one too.
struct Contents {
  // These two edit `relations`, and keep all that goes by them up to date. The first takes the place of any relation of
  // that name, and gives a new table no rows.
  void put(Relation relation);
  void erase(const RelationName& name);
  void put(TableState state);
  // Null where there is none.
  [[nodiscard]] const Relation* find(const RelationName& name) const;
  // A table that has an index of that name. An empty `schema` stands for any.
  [[nodiscard]] const Relation* find_indexed(std::string_view schema, const std::string& index) const;
  // Null where there is none.
  [[nodiscard]] const std::string* comment_on(const Subject& subject) const;
  // An empty text removes it.
  void put(Comment comment);
  // Whether it exists. Any column of a view or a foreign table may, since those follow their sources.
  [[nodiscard]] bool has(const Subject& subject) const;
  [[nodiscard]] const TableState& state_of(const Table& table) const { return *states.at(table.id); }

  std::set<std::string> schemas{std::string(kPublicSchema)};
  std::map<std::string, Server> servers{
      {std::string(kFilesServer), {std::string(kFilesServer), std::string(connectors::kFilesWrapper), {}}}};
  SharedMap<RelationName, std::shared_ptr<const Relation>> relations;
  RelationIndex index;
  SharedMap<std::pair<std::string, RelationName>, std::monostate> index_names;  // each with its table
  SharedMap<storage::TableId, std::shared_ptr<const TableState>> states;
  std::map<RelationName, Type> types;  // enums, composite types, and for a collation the type of a text under it
  Access access;
  SharedMap<Subject, Comment> comments;
  std::map<std::pair<std::string, std::string>, Rule> rules;  // by scorecard and name
  // These two are 0 in a file that has never had a table. The second is random, and changes with any definition.
  uint64_t commit = 0;
  int64_t definitions_version = 0;

 private:
  void unlist(const Relation& relation);
};

// Every lookup matches exactly, else ignoring case, and throws where several names then match.
// What it returns lives as long as the Snapshot.
class Snapshot {
 public:
  Snapshot(Contents contents, std::filesystem::path directory, std::shared_ptr<const storage::Folder> folder = nullptr)
      : contents_(std::move(contents)), directory_(std::move(directory)), folder_(std::move(folder)) {}

  [[nodiscard]] const Contents& contents() const { return contents_; }
  // What a relative `path` option here starts from: the catalog file's folder. Empty for a catalog in memory.
  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

  // Where the tables' files lie. Null for a catalog in memory.
  [[nodiscard]] const std::shared_ptr<const storage::Folder>& folder() const { return folder_; }

  // Two Snapshots with the same epoch differ only in their tables' rows, and in that one has more relations.
  [[nodiscard]] uint64_t epoch() const { return epoch_; }

  // Null where there is none.
  [[nodiscard]] const std::string* find_schema(std::string_view name) const;
  [[nodiscard]] const Server* find_server(std::string_view name) const;
  [[nodiscard]] const Relation* find_relation(std::string_view schema, std::string_view name) const;
  [[nodiscard]] const std::pair<const RelationName, Type>* find_type(std::string_view schema,
                                                                     std::string_view name) const;
  // `type` with each enum in it as that is declared now. Stored values mean the same in both.
  [[nodiscard]] Type with_current_enums(const Type& type) const;
  // Whether that very relation, which is of a Snapshot that still lives, is of this one too.
  [[nodiscard]] bool holds(const Relation& relation) const {
    const auto found = contents_.relations.find(relation.name);
    return found != contents_.relations.end() && found->second.get() == &relation;
  }
  // These throw 3F000 and 42704 where there is none, and name the nearest.
  [[nodiscard]] const std::string& schema(std::string_view name) const;
  [[nodiscard]] const Server& server(std::string_view name) const;

  // `relation` is a foreign table. It is reached with the login that `access` maps `role` to, which is empty for the
  // catalog's owner. See with_mapped_login.
  [[nodiscard]] connectors::TableDefinition definition_of(const Relation& relation, const Access& access,
                                                          const std::string& role) const;
  [[nodiscard]] connectors::TableDefinition definition_of(const Relation& relation) const {
    return definition_of(relation, contents_.access, "");
  }
  // For IMPORT FOREIGN SCHEMA. Each can go to Change::add_table as it is.
  [[nodiscard]] std::vector<connectors::RemoteTable> list_remote_tables(const Server& server,
                                                                        std::string_view remote_schema,
                                                                        const Caller& caller = {}) const;

 protected:
  [[nodiscard]] static uint64_t new_epoch();

  Contents contents_;
  std::filesystem::path directory_;
  std::shared_ptr<const storage::Folder> folder_;
  uint64_t epoch_ = new_epoch();
};

}  // namespace tenon::catalog

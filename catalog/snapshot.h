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
#include "catalog/relation_index.h"
#include "catalog/rule.h"
#include "catalog/shared_map.h"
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
};

// A column that a place in a view's text stood for when the view was made.
struct PinnedColumn {
  std::string name;
  std::string source;  // tells it from others of that name
};
// By the kind of place and its offset in the text. sql/bind/pins.h tells what they are for.
using ColumnPins = std::map<std::string, std::vector<PinnedColumn>>;

struct View {
  std::string sql;
  std::vector<std::string> column_names;
  std::vector<RelationName> reads;       // as the catalog spells them
  std::vector<std::string> search_path;  // for the names in `sql`
  std::filesystem::path base_directory;  // for the paths in `sql`; absolute, and set by Change::add_view
  std::string owner;                     // whose rights `sql` is read with; empty for those of the catalog's owner
  ColumnPins pins;
};

// What `view` reads. Nothing if it is null.
[[nodiscard]] inline std::span<const RelationName> reads_of(const View* view) {
  return view != nullptr ? view->reads : std::span<const RelationName>();
}

// Whether `view` reads a relation that `before` does not. Only then can it close a circle by taking that one's place.
[[nodiscard]] bool reads_more(const View& view, const View& before);

struct Relation {
  RelationName name;
  std::variant<ForeignTable, View> definition;

  // One of the two is null.
  [[nodiscard]] const ForeignTable* table() const { return std::get_if<ForeignTable>(&definition); }
  [[nodiscard]] const View* view() const { return std::get_if<View>(&definition); }
};

struct Contents {
  // These two edit `relations`, and keep `index` up to date. The first takes the place of any relation of that name.
  void put(Relation relation);
  void erase(const RelationName& name);

  std::set<std::string> schemas{std::string(kPublicSchema)};
  std::map<std::string, Server> servers{
      {std::string(kFilesServer), {std::string(kFilesServer), std::string(connectors::kFilesWrapper), {}}}};
  SharedMap<RelationName, std::shared_ptr<const Relation>> relations;
  RelationIndex index;
  std::map<RelationName, Type> types;  // enums, composite types, and for a collation the type of a text under it
  Access access;
  std::map<std::pair<std::string, std::string>, Rule> rules;  // by scorecard and name
};

// Every lookup matches exactly, else ignoring case, and throws where several names then match.
// What it returns lives as long as the Snapshot.
class Snapshot {
 public:
  Snapshot(Contents contents, std::filesystem::path directory)
      : contents_(std::move(contents)), directory_(std::move(directory)) {}

  [[nodiscard]] const Contents& contents() const { return contents_; }
  // What a relative `path` option here starts from: the catalog file's folder. Empty for a catalog in memory.
  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

  // Two Snapshots with the same epoch differ only in that one has more relations.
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

  // `relation` is a foreign table.
  [[nodiscard]] connectors::TableDefinition definition_of(const Relation& relation) const;
  // For IMPORT FOREIGN SCHEMA. Each can go to Change::add_table as it is.
  [[nodiscard]] std::vector<connectors::RemoteTable> list_remote_tables(const Server& server,
                                                                        std::string_view remote_schema,
                                                                        const Caller& caller = {}) const;

 protected:
  [[nodiscard]] static uint64_t new_epoch();

  Contents contents_;
  std::filesystem::path directory_;
  uint64_t epoch_ = new_epoch();
};

}  // namespace tenon::catalog

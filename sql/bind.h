// From a parsed statement to a Command.
#pragma once

#include "sql/command.h"
#include "sql/parse.h"

namespace tenon::sql {

// The one catalog's name, as in tenon.public.emp.
inline constexpr std::string_view kCatalogName = "tenon";

struct FoundRelation {
  catalog::RelationName name;
  std::shared_ptr<const connectors::Table> table;  // null for a view
  std::optional<catalog::View> view;
  std::vector<Value> defaults;  // of a session table that is to be written
  bool is_foreign_target = false;
};

// The tables and views that a session can name. Both lookups throw where there is none.
class Relations {
 public:
  virtual ~Relations() = default;
  [[nodiscard]] virtual FoundRelation find(const QualifiedName& name, const std::vector<std::string>& search_path) = 0;
  // A path in FROM, or read_csv.
  [[nodiscard]] virtual std::shared_ptr<const connectors::Table> open_file(
      const connectors::TableDefinition& definition) = 0;
  // A session table has one more column than its own, the last: a bigint that names each row. Only INSERT takes others.
  [[nodiscard]] virtual FoundRelation find_to_write(const QualifiedName& name, bool inserts) = 0;
  // Where persistent Lookups lie; `named` is a hint's cache_directory.
  [[nodiscard]] virtual std::filesystem::path lookup_directory(const std::optional<std::string>& named) = 0;
};

struct BindOptions {
  Relations& relations;
  const Settings& settings;
  const std::filesystem::path& working_directory;
  expression::ContextPtr context;
  std::span<const Value> parameters;
  // To describe a statement without values: the types that are known. The others are filled in.
  std::vector<Type>* parameter_types = nullptr;
};

[[nodiscard]] Command bind(const Statement& statement, const BindOptions& options);

}  // namespace tenon::sql

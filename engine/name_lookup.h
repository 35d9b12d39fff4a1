#pragma once

#include "engine/opened_tables.h"
#include "engine/session_state.h"
#include "sql/bind.h"

namespace tenon::engine {

// A relation of the session or of the catalog.
struct Located {
  catalog::RelationName name;
  SessionRelation* own = nullptr;
  const catalog::Relation* stored = nullptr;

  [[nodiscard]] const catalog::View* view() const {
    return stored != nullptr ? stored->view() : (own->view ? &*own->view : nullptr);
  }
};

// What one statement can name: the session's relations, the catalog's as they were when first asked, and system views.
class NameLookup final : public sql::Relations {
 public:
  NameLookup(SessionState& session, OpenedTables& opened) : session_(session), opened_(opened) {}

  [[nodiscard]] sql::FoundRelation find(const sql::QualifiedName& name,
                                        const std::vector<std::string>& search_path) override;
  [[nodiscard]] std::shared_ptr<const connectors::Table> open_file(
      const connectors::TableDefinition& definition) override;
  [[nodiscard]] sql::FoundRelation find_to_write(const sql::QualifiedName& name, bool inserts) override;
  [[nodiscard]] std::filesystem::path lookup_directory(const std::optional<std::string>& named) override;

  [[nodiscard]] std::optional<Located> try_locate(const sql::QualifiedName& name,
                                                  const std::vector<std::string>& search_path);
  // Throws 42P01, naming the nearest match.
  [[nodiscard]] Located locate(const sql::QualifiedName& name, const std::vector<std::string>& search_path);
  // The same, and throws 0A000 unless it is a session table. `action` is like "writing to".
  [[nodiscard]] Located locate_session_table(const sql::QualifiedName& name, std::string_view action);
  [[nodiscard]] std::vector<Located> all();
  // Where a new relation of that name would go.
  [[nodiscard]] catalog::RelationName place_for(const sql::QualifiedName& name, bool temporary);
  [[nodiscard]] bool is_taken(const catalog::RelationName& name);

  [[nodiscard]] SessionState& session() { return session_; }
  [[nodiscard]] OpenedTables& opened() { return opened_; }
  [[nodiscard]] const connectors::Caller& caller() const { return opened_.caller(); }
  [[nodiscard]] const catalog::Snapshot& catalog();
  [[nodiscard]] sql::BindOptions bind_options(std::span<const Value> parameters = {});

 private:
  [[nodiscard]] std::optional<Located> find_in(std::string_view schema, std::string_view name);

  [[nodiscard]] std::shared_ptr<const connectors::Table> open(const catalog::Relation& table);

  SessionState& session_;
  OpenedTables& opened_;
  std::shared_ptr<const catalog::Snapshot> catalog_;
};

}  // namespace tenon::engine

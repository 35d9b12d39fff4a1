#pragma once

#include "cache/shelf.h"
#include "connectors/memory_table.h"
#include "engine/session_state.h"

namespace tenon::engine {

// Rows that a statement keeps for later, in memory or in cache files.
class KeptRows {
 public:
  KeptRows(const SessionState& session, std::vector<Column> columns)
      : facts_{std::move(columns)}, chunks_(make_shelf(session)) {}

  void add(const Batch& rows) {
    chunks_.add(rows);
    facts_.estimated_rows += static_cast<double>(rows.size);
  }
  void add_all(const connectors::RowSource& rows) {
    while (const std::optional<Batch> batch = rows()) add(*batch);
  }
  [[nodiscard]] bool empty() const { return facts_.estimated_rows == 0; }
  [[nodiscard]] std::shared_ptr<const connectors::MemoryTable> finish() {
    return std::make_shared<connectors::MemoryTable>(facts_, chunks_.finish());
  }

 private:
  static std::shared_ptr<cache::Shelf> make_shelf(const SessionState& session) {
    auto shelf = std::make_shared<cache::Shelf>("Target", "the rows to be written");
    shelf->use_settings(session.settings, session.working_directory);
    return shelf;
  }

  connectors::TableFacts facts_;
  cache::ChunkMaker chunks_;
};

[[nodiscard]] inline connectors::RowSource all_rows_of(const std::shared_ptr<const connectors::Table>& table) {
  return connectors::read_rows(table, connectors::all_columns(*table));
}

}  // namespace tenon::engine

// Runs the steps of a statement that writes.
#pragma once

#include "engine/name_lookup.h"
#include "engine/results.h"

namespace tenon::engine {

// What a write has done to a stored or temporary table, as far as foreign keys care.
struct TableChange {
  catalog::RelationName table;
  sql::Write write;
  storage::RowId first_new = 0;
  // Of the rows that were updated or deleted: the old values of write.old_columns, the new, and whether it is deleted.
  std::shared_ptr<const connectors::Table> old_keys;
};

// What the writes of one statement share.
struct Writing {
  // Told of each plan once it has run, or has been planned where nothing is run. `title` is like "INSERT t".
  using Observer = std::function<void(const std::string& title, const plan::Plan&, exec::Environment*)>;

  NameLookup& names;
  Observer observer;
  bool only_plans = false;
  std::shared_ptr<connectors::Rejects> rejects = make_rejects(names.session());
  std::map<storage::TableId, storage::RowSet> changed_rows;  // no later step changes them again
  std::deque<TableChange> changes;

  // Gives `use` the plan's rows.
  void run(plan::Plan plan, const std::string& title, const std::function<void(const connectors::RowSource&)>& use,
           bool is_optimised = false);
};

[[nodiscard]] inline std::string title_of(const sql::Write& write) {
  return fmt::format("{} {}", write.verb, write.table.name);
}

// Returns the count of the last. The second leaves the foreign keys to its caller.
uint64_t run_steps(Writing& writing, sql::Query& query);
uint64_t run_steps_alone(Writing& writing, sql::Query& query);
// Of a query that has steps or uses sequences. It has ended, and only its rows are left to read.
[[nodiscard]] std::unique_ptr<Result> run_whole_query(NameLookup& names, sql::Query& query);

// stored_sink.cpp and server_sink.cpp. Each counts the rows.
uint64_t write_to_table(Writing& writing, const Located& table, sql::Step& step);
uint64_t write_to_server(Writing& writing, const catalog::Relation& table, sql::Step& step);
// For a write of any other kind. `rows` may be null.
uint64_t ask_server(Writing& writing, const catalog::Relation& table, connectors::WriteRequest request,
                    plan::Plan* rows = nullptr);
// As Transaction::write_to_server takes it.
[[nodiscard]] WrittenServer server_of(NameLookup& names, const catalog::Relation& table);

}  // namespace tenon::engine

// A query, with the writes that come before its rows. INSERT, UPDATE, DELETE, MERGE and COPY FROM are such writes.
#pragma once

#include "catalog/table.h"
#include "plan/plan.h"
#include "source/late_table.h"
#include "sql/column_origin.h"

namespace tenon::sql {

// An ON CONFLICT that a server carries out. Columns are the table's, by position.
struct Conflict {
  std::vector<size_t> key;
  std::string constraint;
  std::vector<std::pair<size_t, plan::ExprPtr>> assignments;  // none for DO NOTHING
  plan::ExprPtr condition;
  // What those expressions read.
  plan::ColumnIds old_row;
  plan::ColumnIds new_row;
};

// What becomes of the rows of a plan. Columns are the table's, by position.
struct Write {
  enum class Action : uint8_t { kInsert, kUpdate, kDelete };
  struct Branch {
    Action action = Action::kInsert;
    std::vector<size_t> columns;    // that it sets
    std::vector<size_t> defaulted;  // that it leaves to a server's defaults
  };

  catalog::RelationName table;
  std::string_view verb;  // as in the command's tag
  std::vector<Branch> branches;

  // The plan's result has these parts, in this order.
  std::vector<size_t> columns;  // their new values; of a table that Tenon keeps, all or none
  size_t identity_count = 0;    // which tell the row that is changed, and are NULL for a new one
  [[nodiscard]] bool has_branch() const { return branches.size() > 1; }  // an integer
  bool has_repeat = false;          // a bigint, which is over 1 for a row that another changes too
  std::vector<size_t> old_columns;  // their old values, for the foreign keys that refer to them
  size_t carried_count = 0;         // for RETURNING

  bool hides_values = false;     // the user may not read the table, so no error may quote its rows
  bool refuses_repeats = false;  // or else a row that is matched twice is changed once
  // The table that RETURNING reads the written rows from. It is then given their identities, before what is carried.
  const connectors::Table* read_back = nullptr;
  // Of an ON CONFLICT that the plan carries out: the names of its indexes, which on a server are empty. The plan cannot
  // tell which new rows repeat one of several keys.
  std::vector<std::string> conflict_keys;
  std::vector<std::vector<size_t>> server_keys;  // the columns of each of those on a server
  bool skips_repeated_keys = false;
  std::optional<Conflict> conflict;

  [[nodiscard]] size_t branch_position() const { return columns.size() + identity_count; }
  [[nodiscard]] size_t repeat_position() const { return branch_position() + (has_branch() ? 1 : 0); }
  [[nodiscard]] size_t old_position() const { return repeat_position() + (has_repeat ? 1 : 0); }
  [[nodiscard]] size_t carried_position() const { return old_position() + old_columns.size(); }
  [[nodiscard]] bool has(Action action) const { return std::ranges::count(branches, action, &Branch::action) > 0; }
  [[nodiscard]] bool changes_rows() const { return has(Action::kUpdate) || has(Action::kDelete); }
  // Whether a new row, or a new value in one of those columns, may come of it.
  [[nodiscard]] bool may_set(std::span<const size_t> wanted) const {
    return std::ranges::any_of(branches, [&](const Branch& branch) {
      return branch.action == Action::kInsert ||
             std::ranges::find_first_of(branch.columns, wanted) != branch.columns.end();
    });
  }
};

// A plan that runs to its end before the next begins. All see the tables as they were before the first.
struct Step {
  plan::Plan plan;
  std::optional<Write> write;
  std::shared_ptr<connectors::LateTable> rows;  // for the later plans: its result, or what a write carries; may be null
};

struct Query {
  plan::Plan plan;  // without a root for a write that returns nothing
  std::vector<ColumnOrigin> origins;
  std::vector<Step> steps;
  bool is_write = false;          // the last step is then the one that the command's tag tells of
  bool has_side_effects = false;  // it calls a function on a sequence, or set_config
};

}  // namespace tenon::sql

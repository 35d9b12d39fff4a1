// A table on a database server, or a query that the planner has made of several.
#pragma once

#include <set>

#include "connectors/remote/server.h"

namespace tenon::connectors::remote {

struct Select {
  std::string from;
  std::vector<std::string> where;
  std::vector<SqlColumn> columns;
  std::string tail;               // GROUP BY, ORDER BY and LIMIT
  std::string alias;              // where `from` is one table
  std::set<size_t> unfiltered;    // the columns on which no condition can be added to `where`
  std::string placeholder = "1";  // what it selects where no column is wanted

  [[nodiscard]] std::string sql(const Dialect& dialect, std::span<const size_t> wanted) const;
  // With every column.
  [[nodiscard]] std::string sql(const Dialect& dialect) const;
};

// Why a query that the planner has made runs where it does.
struct Placement {
  // Of a query on a cluster, by the tables' names.
  std::vector<std::string> own;
  std::vector<std::string> offloaded;
  std::vector<std::string> carried;
  bool may_fall_back = false;     // if the cluster fails, the statement can run without it
  bool needs_own_server = false;  // it has names that only that server's catalog gives

  std::string reason;

  [[nodiscard]] bool is_on_cluster() const { return !own.empty() || !offloaded.empty(); }
};

struct Condition {
  std::string sql;
  Support support = Support::kNone;
};
// A form of SqlColumn, with `reference` in place of each @.
[[nodiscard]] std::string with_reference(std::string_view form, const std::string& reference);
// Ignores filter.column.
[[nodiscard]] Condition condition_for(const Dialect& dialect, const SqlColumn& column, const Filter& filter);

// It belongs to one statement, since the source may change unseen.
class SqlTable final : public Table {
 public:
  SqlTable(std::shared_ptr<const Server> server, const Place& place, const std::vector<Column>& declared,
           const Caller& caller);
  // Of a table that is already described. `source_names` are those of its columns.
  SqlTable(std::shared_ptr<const Server> server, std::shared_ptr<const Dialect> dialect, Place place, Relation relation,
           std::vector<std::string> source_names);
  // Of the rows of `table` that meet some conditions. `select` has its columns.
  SqlTable(std::shared_ptr<const Table> table, Select select, double estimated_rows);
  // Of a query that `server` runs on `sources`, which need not be its own.
  SqlTable(std::shared_ptr<const Server> server, std::shared_ptr<const Dialect> dialect,
           std::vector<std::shared_ptr<const Table>> sources, Select select, Placement placement,
           double estimated_rows);

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override;
  [[nodiscard]] double estimated_rows() const override;
  [[nodiscard]] DistinctBounds distinct_values(size_t column) const override;
  [[nodiscard]] ColumnSummary summary(size_t column) const override;
  [[nodiscard]] Support support(const Filter& filter) const override;
  [[nodiscard]] bool can_skip_by(size_t column) const override;
  [[nodiscard]] bool takes_key_lists() const override;
  [[nodiscard]] bool supports(const KeyList& list) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;
  [[nodiscard]] Links links() const override;
  [[nodiscard]] const SqlTable* remote() const override { return this; }
  [[nodiscard]] const SqlTable* sendable() const override { return locks_rows_ ? nullptr : this; }
  [[nodiscard]] std::string server_key() const override { return server_->key(); }
  // As Wrapper::to_change.
  [[nodiscard]] ChangeTarget to_change(bool locks_rows) const;

  [[nodiscard]] const Server& server() const { return *server_; }
  [[nodiscard]] const std::shared_ptr<const Server>& shared_server() const { return server_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const Select& select() const { return select_; }
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] const std::shared_ptr<const Dialect>& shared_dialect() const { return dialect_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] size_t table_count() const { return std::max<size_t>(sources_.size(), 1); }
  // Of a table that the planner did not make.
  [[nodiscard]] Select under_alias(const std::string& alias) const;
  [[nodiscard]] const std::string& source_name(size_t column) const { return source_names_[column]; }
  // What a scan sends, apart from the conditions that cut it into parts, and from the end of a long key list.
  [[nodiscard]] std::string statement(const ScanRequest& request) const;
  [[nodiscard]] Select narrowed(const ScanRequest& request, size_t most_keys = SIZE_MAX) const;

 private:
  void keep_declared(const std::vector<Column>& declared, std::vector<std::string>& names);
  void note_indexes();
  void settle_facts();
  [[nodiscard]] Batch fetch_sample() const;
  [[nodiscard]] const Counts& counts() const;

  std::shared_ptr<const Server> server_;
  std::shared_ptr<const Cancellation> cancellation_;
  std::shared_ptr<const Dialect> dialect_;
  std::vector<std::shared_ptr<const Table>> sources_;
  Place place_;
  Relation relation_;
  std::vector<std::string> source_names_;  // of its columns
  Select select_;
  Placement placement_;
  TableFacts facts_;
  bool locks_rows_ = false;
  mutable std::once_flag sampled_;
  mutable Batch sample_;
  mutable std::once_flag counted_;
  mutable Counts counts_;
};

}  // namespace tenon::connectors::remote

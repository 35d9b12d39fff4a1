// A table on a database server, or a query that the planner has made of several.
#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::remote {

struct Select {
  std::string from;
  std::vector<std::string> where;
  std::vector<SqlColumn> columns;
  std::string tail;   // GROUP BY, ORDER BY and LIMIT; nothing can be added to a Select that has one
  std::string alias;  // where `from` is one table

  [[nodiscard]] std::string sql(const Dialect& dialect, std::span<const size_t> wanted) const;
  // With every column.
  [[nodiscard]] std::string sql(const Dialect& dialect) const;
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
  // `sources` are the tables that `select` reads. With just one, and its columns, the result keeps that one's orders.
  SqlTable(std::vector<std::shared_ptr<const Table>> sources, Select select, double estimated_rows);
  // The same for a query that `server` runs on tables that need not be its own.
  SqlTable(std::shared_ptr<const Server> server, std::shared_ptr<const Dialect> dialect,
           std::vector<std::shared_ptr<const Table>> sources, Select select, double estimated_rows);

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override;
  [[nodiscard]] double estimated_rows() const override;
  [[nodiscard]] std::optional<double> distinct_values(size_t column) const override;
  [[nodiscard]] Support support(const Filter& filter) const override;
  [[nodiscard]] bool can_skip_by(size_t column) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;
  [[nodiscard]] Links links() const override;
  [[nodiscard]] const SqlTable* remote() const override { return this; }

  [[nodiscard]] const Server& server() const { return *server_; }
  [[nodiscard]] const std::shared_ptr<const Server>& shared_server() const { return server_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const Select& select() const { return select_; }
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] size_t table_count() const { return std::max<size_t>(sources_.size(), 1); }
  // Of a table that the planner did not make.
  [[nodiscard]] Select under_alias(const std::string& alias) const;
  [[nodiscard]] const std::string& source_name(size_t column) const { return source_names_[column]; }
  // What a scan sends, apart from the conditions that cut it into parts.
  [[nodiscard]] std::string statement(const ScanRequest& request) const;

 private:
  void keep_declared(const std::vector<Column>& declared, std::vector<std::string>& names);
  void note_indexes();
  [[nodiscard]] Select narrowed(const ScanRequest& request) const;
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
  TableFacts facts_;
  mutable std::once_flag sampled_;
  mutable Batch sample_;
  mutable std::once_flag counted_;
  mutable Counts counts_;
};

}  // namespace tenon::connectors::remote

#pragma once

#include "connectors/trino/client.h"

namespace tenon::connectors::trino {

class Connection final : public remote::Connection {
 public:
  explicit Connection(const remote::Login& login) : client_(login), catalog_(login.options.at("catalog")) {}

  // Asks the cluster for its release, at most once a minute.
  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override;
  void execute(const std::string& sql) override { update(sql); }
  // Counts the rows that it wrote.
  uint64_t update(const std::string& sql) { return Statement(client_, sql).finish().update_count(); }
  uint64_t insert(const remote::Write& insert, const Batch& rows) override;
  [[nodiscard]] std::optional<std::vector<std::string>> list_tables(const std::string& schema) override;
  [[nodiscard]] remote::Relation describe(const remote::Place& place) override;
  [[nodiscard]] remote::Counts counts(const remote::Place& place) override;
  [[nodiscard]] Links links(const remote::Place& place) override { return {{place.schema, place.table}}; }
  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override;
  // libcurl reconnects by itself, and a second try would run a failed statement twice.
  [[nodiscard]] bool can_go_stale() const override { return false; }
  void interrupt() noexcept override { client_.interrupt(); }

  [[nodiscard]] std::vector<ResultColumn> columns_of(const remote::Place& place);
  // The rows of a short result.
  [[nodiscard]] std::vector<std::vector<Value>> fetch(const std::string& sql, const std::vector<Type>& types) const;

 private:
  mutable Client client_;
  std::string catalog_;
  mutable std::shared_ptr<const remote::Dialect> dialect_;
  mutable std::chrono::steady_clock::time_point version_asked_;
};

// Throws for a table that has no schema.
[[nodiscard]] std::string table_sql(const remote::Place& place);

}  // namespace tenon::connectors::trino

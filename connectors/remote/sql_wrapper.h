#pragma once

#include "connectors/remote/server.h"
#include "connectors/remote/sql_target.h"

namespace tenon::connectors::remote {

// All of a database's wrapper but how to connect.
class SqlWrapper final : public Wrapper {
 public:
  struct Kind {
    std::string_view name;  // as in "a PostgreSQL server"
    std::vector<std::string_view> own_options;
    std::function<void(const Options&)> check_own_options;
    Connect connect;
    // For a source without transactions.
    std::function<uint64_t(const TargetAccess&, const Place&, const TableDefinition&, const WriteRequest&)> write;
  };

  explicit SqlWrapper(Kind kind) : kind_(std::move(kind)) {}

  void check_server_options(const Options& options) const override;
  void check_table_options(const Options& options) const override;
  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& caller) const override;
  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& caller) const override;
  [[nodiscard]] std::string server_key(const TableDefinition& definition) const override {
    return server_of(definition)->key();
  }
  [[nodiscard]] ChangeTarget to_change(std::shared_ptr<const Table> table, bool locks_rows) const override;
  uint64_t write(const TableDefinition& definition, const WriteRequest& request, const Caller& caller) const override;

  [[nodiscard]] std::shared_ptr<const Server> server_of(const TableDefinition& definition) const;

 private:
  Kind kind_;
};

// Of a PostgreSQL or MySQL server: the catalog in which a Trino cluster reaches the same data, and that cluster's
// server.
inline constexpr std::string_view kTrinoCatalogOption = "trino_catalog";
inline constexpr std::string_view kTrinoServerOption = "trino_server";

// Throws 22023 unless the option sslmode is one of libpq's. The default is prefer.
[[nodiscard]] std::string tls_mode(const Options& options);

}  // namespace tenon::connectors::remote

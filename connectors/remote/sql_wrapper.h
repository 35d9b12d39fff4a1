#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::remote {

// All of a database's wrapper but how to connect.
class SqlWrapper final : public Wrapper {
 public:
  struct Kind {
    std::string_view name;  // as in "a PostgreSQL server"
    std::vector<std::string_view> own_options;
    std::function<void(const Options&)> check_own_options;
    Connect connect;
  };

  explicit SqlWrapper(Kind kind) : kind_(std::move(kind)) {}

  void check_server_options(const Options& options) const override;
  void check_table_options(const Options& options) const override;
  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& caller) const override;
  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& caller) const override;
  uint64_t write(const TableDefinition& definition, const WriteRequest& request, const Caller& caller) const override;

 private:
  [[nodiscard]] std::shared_ptr<const Server> server_of(const TableDefinition& definition) const;

  Kind kind_;
};

// Throws 22023 unless the option sslmode is one of libpq's. The default is prefer.
[[nodiscard]] std::string tls_mode(const Options& options);

}  // namespace tenon::connectors::remote

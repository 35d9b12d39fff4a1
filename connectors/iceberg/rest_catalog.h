// The client of Iceberg's REST catalog.
#pragma once

#include "connectors/registry.h"
#include "io/http/request.h"

namespace tenon::connectors::iceberg {

// A namespace's levels are joined by dots.
class RestCatalog {
 public:
  // Asks the catalog for its configuration.
  explicit RestCatalog(const TableDefinition& server);

  [[nodiscard]] static std::vector<std::string_view> option_names();
  // Looks at neither the environment nor the server.
  static void check_options(const Options& options);

  [[nodiscard]] std::vector<std::string> list_tables(std::string_view schema) const;
  // The JSON of the table's metadata.
  [[nodiscard]] std::string load_table(std::string_view schema, std::string_view table) const;

 private:
  // Gives the body of the answer. Throws `missing` for the status 404.
  [[nodiscard]] std::string get(const std::string& path, const Error& missing) const;
  [[nodiscard]] std::string tables_path(std::string_view schema) const;
  [[nodiscard]] Error failure(const http::Response& response) const;

  std::string server_;
  http::Request request_;  // its url ends with /v1/
  std::string prefix_;
  std::string separator_ = "%1F";
};

}  // namespace tenon::connectors::iceberg

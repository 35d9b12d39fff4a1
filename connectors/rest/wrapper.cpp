// The JSON records of a web API as tables.
#include "connectors/rest/wrapper.h"

#include "connectors/rest/table.h"

namespace tenon::connectors::rest {
namespace {

class RestWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override { static_cast<void>(parse_server(options, false)); }
  void check_table_options(const Options& options) const override { static_cast<void>(parse_endpoint(options)); }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& /*server*/, std::string_view /*schema*/,
                                                     const Caller& /*caller*/) const override {
    throw not_supported("IMPORT FOREIGN SCHEMA from a REST server").hint("Use CREATE FOREIGN TABLE for each path.");
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& caller) const override {
    Resource resource{fmt::format("table \"{}\" of server \"{}\"", definition.name, definition.server_name),
                      parse_server(definition.server_options, true), parse_endpoint(definition.table_options), caller};
    resource.request.url += resource.endpoint.path;
    return open_table(std::move(resource), definition);
  }

  [[nodiscard]] ChangeTarget to_change(std::shared_ptr<const Table> /*table*/, bool /*locks_rows*/) const override {
    throw read_only();
  }
  uint64_t write(const TableDefinition& /*definition*/, const WriteRequest& /*request*/,
                 const Caller& /*caller*/) const override {
    throw read_only();
  }

 private:
  static Error read_only() { return not_supported("writing to a REST server"); }
};

}  // namespace

const Wrapper& wrapper() {
  static const RestWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::rest

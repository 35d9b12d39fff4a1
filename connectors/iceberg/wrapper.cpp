#include "connectors/iceberg/wrapper.h"

#include "cache/file.h"
#include "connectors/files/locations.h"
#include "connectors/iceberg/manifests.h"
#include "connectors/iceberg/rest_catalog.h"
#include "connectors/lake/faults.h"
#include "connectors/lake/table.h"

namespace tenon::connectors::iceberg {
namespace {

// The catalog's token is not for the store.
Options store_options_in(Options options) {
  std::erase_if(options, [names = files::store_option_names()](const auto& option) {
    return std::ranges::count(names, option.first) == 0;
  });
  return options;
}

class IcebergWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override {
    std::vector<std::string_view> known = RestCatalog::option_names();
    for (const std::string_view name : files::store_option_names()) {
      if (std::ranges::count(known, name) == 0) known.push_back(name);
    }
    check_option_names(options, known, "an Iceberg server");
    RestCatalog::check_options(options);
    files::check_place_options(store_options_in(options));
  }

  void check_table_options(const Options& options) const override {
    lake::check_table_options(options, {kSchemaNameOption, kTableNameOption}, "an Iceberg table");
    static_cast<void>(required_option(options, kSchemaNameOption, "a table of an Iceberg server"));
  }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& /*caller*/) const override {
    check_server_options(server.server_options);
    std::vector<RemoteTable> tables;
    for (const std::string& name : RestCatalog(server).list_tables(schema)) {
      tables.push_back(
          {name, {{std::string(kSchemaNameOption), std::string(schema)}, {std::string(kTableNameOption), name}}});
    }
    return tables;
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& /*caller*/) const override {
    const Options& options = definition.table_options;
    check_server_options(definition.server_options);
    check_table_options(options);
    const std::string schema = *find_option(options, kSchemaNameOption);
    const std::string table = find_option(options, kTableNameOption).value_or(definition.name);
    const std::string text = RestCatalog(definition).load_table(schema, table);
    return cache_.get(definition, {{.inode = cache::checksum(text), .size = text.size()}}, [&] {
      const std::string name = schema + '.' + table;
      std::optional<Metadata> metadata;
      lake::naming("the metadata of Iceberg table", name,
                   [&] { metadata.emplace(lake::Json::trusted(text), lake::wanted_version(options)); });
      lake::Paths paths(find_option(definition.server_options, "warehouse").value_or(""),
                        store_options_in(definition.server_options));
      paths.set_folder(metadata->location);
      return lake::make_table(read_manifests(*metadata, std::move(paths)), definition,
                              fmt::format("Iceberg table \"{}\"", name));
    });
  }

  uint64_t write(const TableDefinition& /*definition*/, const WriteRequest& /*request*/,
                 const Caller& /*caller*/) const override {
    throw refusal_to_write();
  }
  [[nodiscard]] ChangeTarget to_change(std::shared_ptr<const Table> /*table*/, bool /*locks_rows*/) const override {
    throw refusal_to_write();
  }

 private:
  static Error refusal_to_write() {
    return not_supported("writing to an Iceberg table").hint("Use COPY (query) TO 'file.parquet'.");
  }

  mutable TableCache cache_{*this};
};

}  // namespace

const Wrapper& wrapper() {
  static const IcebergWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::iceberg

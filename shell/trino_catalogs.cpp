#include "shell/trino_catalogs.h"

#include <fstream>

#include "catalog/catalog.h"
#include "connectors/remote/sql_wrapper.h"
#include "connectors/trino/catalog_file.h"
#include "core/display.h"
#include "io/output_file.h"
#include "shell/report.h"

namespace tenon::shell {
namespace {

struct ServerFile {
  std::string server;
  connectors::trino::CatalogFile file;
};

ServerFile file_for(const catalog::Server& server) {
  try {
    return {server.name, connectors::trino::catalog_file(server.wrapper, server.options)};
  } catch (const Error& error) {
    throw Error(error.state(), "server \"{}\": {}", server.name, error.message()).hint("{}", error.hint());
  }
}

void require_own_file(const std::filesystem::path& path) {
  std::ifstream input(path);
  if (std::string first; std::getline(input, first) && first != connectors::trino::kCatalogFileMark) {
    throw Error(SqlState::kDuplicateObject, "\"{}\" exists, and Tenon did not write it", path.native())
        .hint("Move it away, or give another folder.");
  }
}

}  // namespace

void write_trino_catalogs(const TrinoCatalogsOptions& options) {
  if (!exists(options.catalog))
    throw Error(SqlState::kUndefinedFile, "the catalog \"{}\" does not exist", options.catalog.native());
  const std::shared_ptr<const catalog::Snapshot> snapshot = catalog::Catalog(options.catalog).snapshot();
  std::map<std::filesystem::path, ServerFile> files;
  for (const auto& [name, server] : snapshot->contents().servers) {
    const auto own_name = connectors::find_option(server.options, connectors::remote::kTrinoCatalogOption);
    if (!own_name) continue;
    const ServerFile made = file_for(server);
    const auto& [path, first] = *files.emplace(options.folder / (*own_name + ".properties"), made).first;
    if (first.file.text != made.file.text) {
      throw Error(SqlState::kDuplicateObject,
                  "servers \"{}\" and \"{}\" connect differently, but share the trino_catalog \"{}\"", first.server,
                  name, *own_name)
          .hint("Give each a name of its own.");
    }
    require_own_file(path);
  }
  if (files.empty()) {
    throw Error(SqlState::kUndefinedObject, "no server has the option trino_catalog")
        .hint("Give it to a PostgreSQL or MySQL server: ALTER SERVER name OPTIONS (ADD trino_catalog 'name').");
  }
  if (std::error_code failure; !create_directories(options.folder, failure) && failure)
    throw system_error(fmt::format("make the folder \"{}\"", options.folder.native()), failure.value());
  for (const auto& [path, made] : files) {
    OutputFile output(absolute(path), path);
    output.append(made.file.text);
    output.commit();
    tell(printable(fmt::format("Wrote {} for server {}.", path.native(), made.server)));
    for (const std::string& remark : made.file.remarks) tell("  " + remark);
  }
}

}  // namespace tenon::shell

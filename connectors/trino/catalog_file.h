// The properties file with which a Trino cluster reaches a PostgreSQL or MySQL server.
#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::trino {

// The first line of every such file.
inline constexpr std::string_view kCatalogFileMark = "# Written by `tenon trino catalogs`, which will overwrite it.";

struct CatalogFile {
  std::string text;
  std::vector<std::string> remarks;  // what is left for the cluster's administrator to do
};

// For the options of a server that has a trino_catalog. The text never holds a password.
[[nodiscard]] CatalogFile catalog_file(std::string_view wrapper, const Options& options);

}  // namespace tenon::connectors::trino

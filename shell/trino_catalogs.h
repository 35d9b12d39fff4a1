// `tenon trino catalogs`: writes a Trino catalog file for each server that has a trino_catalog.
#pragma once

#include <filesystem>

namespace tenon::shell {

struct TrinoCatalogsOptions {
  std::filesystem::path catalog;
  std::filesystem::path folder = ".";
};

// Writes nothing if one of the files cannot be made.
void write_trino_catalogs(const TrinoCatalogsOptions& options);

}  // namespace tenon::shell

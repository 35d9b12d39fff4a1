#pragma once

#include "connectors/files/members.h"

namespace tenon::connectors::files {

struct UnitedSource {
  const Members& members;
  const std::vector<Column>& columns;
  const std::vector<bool>& is_constant;  // by column: no file has it within
  std::function<std::shared_ptr<const Part>(size_t file)> part;
  std::function<bool(size_t file)> is_open;
};

// Reads the files in turn, and passes over those whose constants fail a filter.
[[nodiscard]] std::unique_ptr<Scan> make_united_scan(UnitedSource source, const ScanRequest& request,
                                                     MemoryAccount& memory);

}  // namespace tenon::connectors::files

#pragma once

#include "connectors/sqlite/schema.h"

namespace tenon::connectors::sqlite {

[[nodiscard]] Support filter_support(const Schema& schema, const Filter& filter);
[[nodiscard]] bool supports_key_list(const Schema& schema, const KeyList& list);

struct ScanSource {
  std::vector<std::shared_ptr<Database>> databases;  // several share a snapshot, and read ranges of rowids
  double rows = 0;
  std::optional<std::string> rejects_as;  // the table's name, under on_error 'reject'
};

// `schema` outlives the Scan.
[[nodiscard]] std::unique_ptr<Scan> make_scan(ScanSource source, const Schema& schema, const ScanRequest& request,
                                              MemoryAccount& memory);

}  // namespace tenon::connectors::sqlite

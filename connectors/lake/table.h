// A snapshot of a Delta or Iceberg table as a Table, and the options that both kinds take.
#pragma once

#include "connectors/lake/snapshot.h"
#include "connectors/table_cache.h"

namespace tenon::connectors::lake {

inline constexpr std::string_view kVersionOption = "version";
inline constexpr std::string_view kFileNameOption = "filename";

// `others` are the options that say where the table is.
void check_table_options(const Options& options, std::vector<std::string_view> others, std::string_view owner);
[[nodiscard]] std::optional<int64_t> wanted_version(const Options& options);

// It changes with the file, and differs from that of any other.
[[nodiscard]] FileStamp stamp_of(const Location& file, std::optional<FileStamp> listed = {});

// `source` is like `Delta table "orders"`.
[[nodiscard]] std::shared_ptr<const Table> make_table(Snapshot snapshot, const TableDefinition& definition,
                                                      std::string_view source);

}  // namespace tenon::connectors::lake

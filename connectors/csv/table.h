#pragma once

#include "connectors/csv/file.h"
#include "connectors/csv/options.h"
#include "connectors/table.h"

namespace tenon::connectors::csv {

// With no `declared` columns, the file's own are inferred.
[[nodiscard]] std::shared_ptr<const Table> open_table(const FileName& name, const CsvOptions& options,
                                                      const std::vector<Column>& declared);

}  // namespace tenon::connectors::csv

#pragma once

#include "connectors/csv/layout.h"
#include "connectors/files/file_table.h"
#include "connectors/files/input_file.h"

namespace tenon::connectors::csv {

// With no `declared` columns, the file's own are inferred.
[[nodiscard]] std::shared_ptr<const FileTable> open_table(const FileName& name, const CsvOptions& options,
                                                          const std::vector<Column>& declared,
                                                          const std::optional<Layout>& known_layout = std::nullopt);

}  // namespace tenon::connectors::csv

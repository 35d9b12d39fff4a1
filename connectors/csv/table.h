#pragma once

#include "connectors/csv/layout.h"
#include "connectors/files/file_table.h"
#include "connectors/files/input_file.h"

namespace tenon::connectors::csv {

// With no `declared` columns, the file's own are inferred.
[[nodiscard]] std::shared_ptr<const FileTable> open_table(const FileName& name, const CsvOptions& options,
                                                          const std::vector<Column>& declared,
                                                          const std::optional<Layout>& known_layout = std::nullopt);

// For each declared column, its name among `names`, which are the file's. They are matched by name if the file has them
// all, else by position, unless a name says that this would be wrong. Empty if they do not fit.
[[nodiscard]] std::vector<std::string> match_declared(const std::vector<Column>& declared,
                                                      const std::vector<std::string>& names);

}  // namespace tenon::connectors::csv

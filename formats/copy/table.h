#pragma once

#include "formats/copy/lines.h"
#include "io/input_file.h"
#include "source/table.h"

namespace tenon::connectors::copy {

// The input of COPY FROM, with just those columns, by position. `target` names the table in messages.
[[nodiscard]] std::shared_ptr<const Table> open_table(FileName name, Format format, std::vector<Column> columns,
                                                      std::string target, TimeZone zone);

}  // namespace tenon::connectors::copy

#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::csv {

[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);
// The delimiter is a tab, unless the header shows another.
[[nodiscard]] std::shared_ptr<const FileTable> open_tabbed_table(const Opening& opening);

}  // namespace tenon::connectors::csv

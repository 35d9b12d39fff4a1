#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::xlsx {

// One sheet, within the options `sheet` and `range`. A formula gives the value that was saved with it.
[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);

}  // namespace tenon::connectors::xlsx

#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::fixed {

// Text whose columns have the widths that the option `widths` lists, in characters.
[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);

}  // namespace tenon::connectors::fixed

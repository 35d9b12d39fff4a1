#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::json {

// An array of objects, perhaps within an envelope, or objects one after another. Every key in the file is a column, and
// so is each that is declared.
[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);
// The same, with an object on each line.
[[nodiscard]] std::shared_ptr<const FileTable> open_lines(const Opening& opening);

}  // namespace tenon::connectors::json

#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"
#include "formats/text/record_file.h"

namespace tenon::connectors::text {

// Finds the margins of the table in `source`, and infers its types. `file` is that source, still open.
[[nodiscard]] std::shared_ptr<const FileTable> make_table(RecordFile source, const File& file, const Opening& opening);

}  // namespace tenon::connectors::text

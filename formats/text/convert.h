#pragma once

#include "formats/text/chunk.h"
#include "formats/text/column_format.h"

namespace tenon::connectors::text {

// One column of up to kBatchRows records. Long texts point into the chunk's buffer.
// With `bad_records`, a value that does not fit is no error: it becomes NULL, and its record is added there.
[[nodiscard]] Vector convert_column(const Chunk& chunk, Rows records, const ColumnFormat& format,
                                    Selection* bad_records = nullptr);
// The same, where only those that do not fit matter.
void check_column(const Chunk& chunk, Rows records, const ColumnFormat& format, Selection* bad_records = nullptr);

}  // namespace tenon::connectors::text

#pragma once

#include "connectors/csv/chunk.h"
#include "connectors/csv/spelling.h"
#include "vector/vector.h"

namespace tenon::connectors::csv {

// One column of some records, which are given by their first fields. Long texts point into the chunk's buffer.
// With `bad_records`, a value that does not fit is no error: it becomes NULL, and its record is added there.
[[nodiscard]] Vector convert_column(const Chunk& chunk, Rows records, const ColumnFormat& format,
                                    Selection* bad_records = nullptr);

}  // namespace tenon::connectors::csv

#pragma once

#include "connectors/csv/chunk.h"
#include "connectors/csv/spelling.h"
#include "core/vector.h"

namespace tenon::connectors::csv {

enum class OnBadValue : uint8_t { kThrow, kMakeNull };

// One column of some records, which are given by their first fields. Long texts point into the chunk's buffer.
[[nodiscard]] Vector convert_column(const Chunk& chunk, Rows records, const ColumnFormat& format,
                                    OnBadValue on_bad_value);

}  // namespace tenon::connectors::csv

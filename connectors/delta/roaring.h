#pragma once

#include "connectors/lake/row_bitmap.h"

namespace tenon::connectors::delta {

// Decodes the Roaring bitmaps of a deletion vector, which start with a magic number. Throws XX001 unless they are
// sound and lie within a file of so many rows.
[[nodiscard]] lake::RowBitmap read_roaring(std::string_view bytes, uint64_t rows);

}  // namespace tenon::connectors::delta

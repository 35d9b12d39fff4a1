// Rows that people keep among and below their data, but that are none of it: totals, notes, headers and other tables.
#pragma once

#include "formats/text/options.h"
#include "formats/text/sample.h"

namespace tenon::connectors::text {

// Quick looks, which say whether trim_margins is worth its pass. The chunk has listed its rows; the file knows its end.
[[nodiscard]] bool shows_margins(Chunk& chunk, const Layout& layout, bool is_whole_file);
[[nodiscard]] bool ends_in_margins(const RecordFile& source, const File& file, MemoryAccount& memory);

// The layout without such rows. Throws 22P04 for a second table, unless the options say where the wanted one starts.
[[nodiscard]] Layout trim_margins(const RecordFile& source, const File& file, const TextOptions& options,
                                  MemoryAccount& memory);

}  // namespace tenon::connectors::text

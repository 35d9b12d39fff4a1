// Finds the header below titles and comments, and the rows that belong to it.
#pragma once

#include "formats/text/titles.h"

namespace tenon::connectors::text {

// The first lines from the start of the layout that `chunk` has.
[[nodiscard]] std::vector<Line> read_head(Chunk& chunk, uint64_t start);
// Gives the layout its headings, and moves its start past them. `chunk` has read the head.
void settle_heading(std::span<const Line> head, const TextOptions& options, Chunk& chunk, Layout& layout);
// SQLSTATE 22P04, for two tables that start at those offsets.
[[nodiscard]] Error several_tables(const Chunk& chunk, uint64_t first, uint64_t second);

}  // namespace tenon::connectors::text

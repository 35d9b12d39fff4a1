// Rows as bytes: a series of frames, each a size, a checksum and a column batch.
#pragma once

#include "vector/vector.h"

namespace tenon::storage {

struct FrameHead {
  uint64_t size = 0;
  uint64_t checksum = 0;
};

// One frame, or several if the rows are large.
void append_frames(std::string& out, Batch rows);
// Nothing if it is damaged, or has other columns.
[[nodiscard]] std::optional<Batch> read_frame(const FrameHead& head, std::string_view body,
                                              std::span<const Column> columns);

}  // namespace tenon::storage

#pragma once

#include <functional>
#include <span>

namespace tenon {

// Fills the span with packed bytes from that offset on.
using ReadPacked = std::function<void(size_t offset, std::span<char>)>;

// Snappy's raw format, read a piece at a time, so that the packed bytes never leave the processor's cache.
// False unless they are whole and fill `into` exactly.
// It is several times as fast as libsnappy 1.2, which would take most of a Parquet scan's time.
[[nodiscard]] bool decode_snappy(size_t packed_size, const ReadPacked& read, std::span<char> into,
                                 bool may_use_vectors = true);

}  // namespace tenon

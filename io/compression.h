// The compression libraries, behind one face.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tenon {

enum class Codec : uint8_t { kSnappy, kGzip, kZstd, kBrotli, kLz4 };

// For Snappy, gzip and zstd.
[[nodiscard]] std::string compress(Codec codec, std::string_view bytes);
// False unless `packed` fills `into` exactly.
[[nodiscard]] bool decompress(Codec codec, std::string_view packed, std::span<char> into);
// No `packed_bytes` of this codec hold more, so a larger claim can be refused before room is made for it.
[[nodiscard]] uint64_t largest_unpacked_size(Codec codec, uint64_t packed_bytes);

// The size of a block that does not state it. Nothing if it is damaged, or does not fit.
[[nodiscard]] std::optional<size_t> decompress_lz4_within(std::string_view packed, std::span<char> into);

[[nodiscard]] uint32_t crc32_of(std::string_view bytes);

}  // namespace tenon

// The compression libraries, behind one face.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace tenon::connectors {

enum class Codec : uint8_t { kSnappy, kGzip, kZstd, kBrotli, kLz4 };

// For Snappy, gzip and zstd.
[[nodiscard]] std::string compress(Codec codec, std::string_view bytes);
// False unless `packed` fills `into` exactly.
[[nodiscard]] bool decompress(Codec codec, std::string_view packed, std::span<char> into);
// No `packed_bytes` of this codec hold more, so a larger claim can be refused before room is made for it.
[[nodiscard]] uint64_t largest_unpacked_size(Codec codec, uint64_t packed_bytes);

// Gives the next bytes, valid until the next call, and none at the end.
using ByteSource = std::function<std::string_view()>;
using ByteSink = std::function<void(std::string_view)>;
// For gzip and zstd. Returns what is wrong with the data, or the empty text.
[[nodiscard]] std::string decompress_stream(Codec codec, const ByteSource& source, const ByteSink& sink);

[[nodiscard]] uint32_t crc32_of(std::string_view bytes);

}  // namespace tenon::connectors

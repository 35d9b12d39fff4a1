#pragma once

#include <cstdint>
#include <filesystem>

namespace tenon {

enum class Packing : uint8_t { kNone, kGzip, kZstd };

// By the extension.
[[nodiscard]] Packing packing_of(const std::filesystem::path& path);

}  // namespace tenon

#pragma once

#include <cstdint>

namespace tenon::connectors::json {

// How a file sets its records apart.
enum class Framing : uint8_t { kArray, kLines };

}  // namespace tenon::connectors::json

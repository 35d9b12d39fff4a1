#pragma once

#include <array>
#include <cstring>
#include <string>

#include "core/byte_lane.h"
#include "formats/text/chunk.h"

namespace tenon::connectors::json {

// The bytes that came between two values last time. Records mostly repeat them, and they then need not be read again.
class Lead {
 public:
  static constexpr size_t kLongest = 96;
  static_assert(kLongest < text::kPadding);

  // It matches nothing.
  Lead() = default;
  explicit Lead(std::string_view bytes) {
    if (bytes.size() > kLongest) return;
    bytes_ = bytes;
    words_ = {};
    std::memcpy(words_.data(), bytes.data(), std::min(bytes.size(), sizeof(words_)));
    std::memset(masks_.data(), 0xFF, std::min(bytes.size(), sizeof(masks_)));
  }

  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard, gnu::always_inline]] bool is_at(const char* at) const {
    const ByteLane differences =
        ((lane_at(at) & masks_[0]) ^ words_[0]) | ((lane_at(at + kLaneBytes) & masks_[1]) ^ words_[1]);
    return bits_of(differences == 0) == UINT16_MAX &&
           (size() <= sizeof(words_) || std::memcmp(at, bytes_.data(), size()) == 0);
  }

 private:
  std::array<ByteLane, 2> words_{ByteLane{1}};
  std::array<ByteLane, 2> masks_{};
  std::string bytes_;
};

}  // namespace tenon::connectors::json

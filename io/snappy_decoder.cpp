// After its length, the data is a run of elements. The low two bits of an element's first byte, its tag, say whether it
// is a literal, or a copy of earlier output whose distance has one, two or four more bytes.
#include "io/snappy_decoder.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "io/snappy_vectors.h"

namespace tenon {
namespace {

constexpr size_t kCopyStep = 16;
// The longest element that the fast loop takes, and so how far it reads and writes.
constexpr size_t kLongestShort = 64;
constexpr size_t kLongestInlineLiteral = 60;
constexpr size_t kWindow = 1024;
constexpr size_t kPiece = 32 * kWindow;

struct Element {
  uint16_t length;         // beyond kLongestShort for those that the fast loop leaves
  uint16_t distance_mask;  // of the two bytes after the tag
  uint32_t distance_bits;  // those in the tag; for a literal, enough to pass the test for overlap
};

constexpr std::array<Element, 256> kElements = [] {
  std::array<Element, 256> elements{};
  for (uint16_t tag = 0; tag < 256; ++tag) {
    const auto length = static_cast<uint16_t>((tag >> 2) + 1);
    const std::array<Element, 4> kinds{
        {{length <= kLongestInlineLiteral ? length : uint16_t{UINT16_MAX}, 0, kLongestShort},
         {static_cast<uint16_t>((tag >> 2 & 7) + 4), 0xff, static_cast<uint32_t>(tag >> 5 << 8)},
         {length, 0xffff, 0},
         {UINT16_MAX, 0, 0}}};
    elements[tag] = kinds[tag & 3];
  }
  return elements;
}();

void copy_step(char* to, const char* from) {
  std::array<char, kCopyStep> held;  // the two may overlap, past the bytes that count
  std::memcpy(held.data(), from, kCopyStep);
  std::memcpy(to, held.data(), kCopyStep);
}

class SnappyDecoder {
 public:
  SnappyDecoder(size_t packed_size, const ReadPacked& read, std::span<char> into)
      : packed_size_(packed_size), read_(read), start_(into.data()), out_(start_), out_end_(start_ + into.size()) {}

  bool decode(bool in_vectors) {
    refill();
    uint64_t length = 0;
    for (uint32_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (shift > 28 || !take(1, byte)) return false;
      length |= uint64_t{byte & 0x7f} << shift;
    }
    if (length != room()) return false;
    while (in_ != in_end_) {
      in_vectors ? decode_in_vectors() : decode_short_elements();
      if (!decode_element()) return false;
      if (unread() < 2 * kWindow) refill();
    }
    return room() == 0;
  }

 private:
  [[nodiscard]] size_t unread() const { return in_end_ - in_; }
  [[nodiscard]] size_t room() const { return out_end_ - out_; }

  void refill() {
    if (offset_ == packed_size_) return;
    const size_t kept = unread();
    const size_t size = std::min(piece_.size() - kept, packed_size_ - offset_);
    std::memmove(piece_.data(), in_, kept);
    read_(offset_, {piece_.data() + kept, size});
    offset_ += size;
    in_ = piece_.data();
    in_end_ = in_ + kept + size;
    window_ = nullptr;
  }

  bool take(size_t bytes, uint32_t& number) {
    if (bytes > unread()) return false;
    number = 0;
    for (size_t i = 0; i < bytes; ++i) number |= uint32_t{static_cast<uint8_t>(*in_++)} << (8 * i);
    return true;
  }

  // Where an element ends decides which byte is the next tag, and that chain sets the pace. So the size that each byte
  // would give as a tag is worked out beforehand, many at a time.
  void measure_window() {
    window_ = in_;
    std::array<uint8_t, kWindow> tags;
    std::memcpy(tags.data(), in_, kWindow);
    for (size_t i = 0; i < kWindow; ++i) {
      const uint8_t kind = tags[i] & 3;
      const uint8_t as_literal = (tags[i] >> 2) + 1;
      sizes_[i] = 1 + (kind == 0 ? as_literal : kind);
    }
  }

  // Literals and copies come in no order that could be predicted, so both go the same way. It leaves some input.
  void decode_short_elements() {
    if (window_ == nullptr || in_ >= window_ + kWindow) {
      if (unread() <= kWindow + 2 * kLongestShort) return;
      measure_window();
    }
    if (room() <= kLongestShort) return;
    const char* const window = window_;
    const char* const out_limit = out_end_ - kLongestShort;
    const char* const start = start_;
    char* out = out_;
    size_t at = in_ - window;
    for (; at < kWindow && out < out_limit; at += sizes_[at]) {
      const Element& element = kElements[static_cast<uint8_t>(window[at])];
      uint16_t next = 0;
      std::memcpy(&next, window + at + 1, sizeof(next));
      const size_t length = element.length;
      const size_t distance = (next & element.distance_mask) + size_t{element.distance_bits};
      if (distance < length || distance > static_cast<size_t>(out - start)) [[unlikely]]
        break;
      const std::array<const char*, 2> sources{window + at + 1, out - distance};
      const char* from = sources[element.distance_mask & 1];
      copy_step(out, from);
      if (length > kCopyStep) [[unlikely]] {
        for (size_t done = kCopyStep; done < kLongestShort; done += kCopyStep) copy_step(out + done, from + done);
      }
      out += length;
    }
    in_ = window + at;
    out_ = out;
  }

  void decode_in_vectors() {
    SnappyOutput output{start_, out_, out_end_};
    in_ += decode_snappy_in_vectors({in_, unread()}, output);
    out_ = output.next;
    if (unread() < 2 * kWindow) refill();
  }

  bool decode_element() {
    uint32_t tag = 0;
    uint32_t number = 0;
    if (!take(1, tag)) return false;
    const uint32_t kind = tag & 3;
    size_t length = kind == 1 ? kElements[tag].length : (tag >> 2) + 1;
    if (kind == 0) {
      if (length > kLongestInlineLiteral) {
        if (!take(length - kLongestInlineLiteral, number)) return false;
        length = size_t{number} + 1;
      }
      const size_t held = std::min(length, unread());
      if (length - held > packed_size_ - offset_ || length > room()) return false;
      std::memcpy(out_, in_, held);
      if (held < length) read_(offset_, {out_ + held, length - held});
      offset_ += length - held;
      in_ += held;
      out_ += length;
      return true;
    }
    if (!take(kind == 3 ? 4 : kind, number)) return false;
    const size_t distance = number + (kind == 1 ? kElements[tag].distance_bits : 0);
    if (distance == 0 || distance > static_cast<size_t>(out_ - start_) || length > room()) return false;
    repeat(distance, length);
    return true;
  }

  // A copy that is longer than its distance repeats a pattern, of which each step doubles what there is.
  void repeat(size_t distance, size_t length) {
    const char* from = out_ - distance;
    char* const end = out_ + length;
    if (room() >= length + kCopyStep) {
      char* out = out_;
      for (; out < end && static_cast<size_t>(out - from) < kCopyStep; out += out - from) copy_step(out, from);
      for (; out < end; out += kCopyStep, from += kCopyStep) copy_step(out, from);
    } else {
      while (out_ < end) *out_++ = *from++;
    }
    out_ = end;
  }

  size_t packed_size_;
  const ReadPacked& read_;
  size_t offset_ = 0;  // of what follows the piece
  std::array<char, kPiece> piece_;
  const char* in_ = piece_.data();
  const char* in_end_ = in_;
  char* start_;
  char* out_;
  char* out_end_;
  const char* window_ = nullptr;
  std::array<uint8_t, kWindow> sizes_;
};

}  // namespace

bool decode_snappy(size_t packed_size, const ReadPacked& read, std::span<char> into, bool may_use_vectors) {
  return SnappyDecoder(packed_size, read, into).decode(may_use_vectors && has_snappy_vectors());
}

}  // namespace tenon

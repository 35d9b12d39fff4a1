#include "types/json/field_path.h"

#include <utility>

#include "core/byte_lane.h"
#include "types/json/members.h"

namespace tenon {
namespace {

constexpr size_t kBlock = 64;

// A bit for each quote, backslash and bracket. A vertical bar is among them too, and means nothing.
uint64_t marks_in_lane(const char* at) {
  const ByteLane bytes = lane_at(at);
  return bits_of((bytes == '"') | ((bytes | 0x20) - '{' < 3));
}

// The text has a whole lane at least. Its last may overlap the one before.
uint64_t marks_in_block(std::string_view text, size_t start) {
  uint64_t marks = 0;
  for (size_t lane = 0; lane < kBlock; lane += kLaneBytes) {
    const size_t at = std::min(start + lane, text.size() - kLaneBytes);
    marks |= marks_in_lane(text.data() + at) >> std::min(start + lane - at, kLaneBytes) << lane;
  }
  return marks;
}

const char* past_blanks(const char* at) {
  while (is_json_blank(*at)) ++at;
  return at;
}

}  // namespace

// Going from mark to mark, the branches depend on the text's shape alone, and not on the lengths of its values.
bool find_plain_field(std::string_view json, std::span<const std::string> keys, Item& found) {
  if (json.size() < kLaneBytes) return false;
  const char* opening = nullptr;  // of the string that is open
  const char* value = nullptr;
  size_t depth = 0;
  size_t matched = 0;  // keys, by the objects that are open
  for (size_t start = 0; start < json.size(); start += kBlock) {
    count_work(kBlock);
    for (uint64_t marks = marks_in_block(json, start); marks != 0; marks &= marks - 1) {
      const char* at = json.data() + start + std::countr_zero(marks);
      if (*at == '\\') return false;
      if (*at != '"') {
        if (opening != nullptr) continue;
        (*at | 0x20) == '{' ? ++depth : --depth;
        if (matched > 0 && depth == matched) --matched;
      } else if (opening == nullptr) {
        opening = at + 1;
      } else {
        const std::string_view text(std::exchange(opening, nullptr), at);
        if (depth != matched + 1 || text != keys[matched] || *(at = past_blanks(at + 1)) != ':') continue;
        at = past_blanks(at + 1);
        value = matched + 1 == keys.size() ? at : nullptr;
        matched += value == nullptr && *at == '{' ? 1 : 0;
      }
    }
  }
  found = value != nullptr ? Item(JsonMembers::value_at({value, json.data() + json.size()})) : std::nullopt;
  return true;
}

}  // namespace tenon

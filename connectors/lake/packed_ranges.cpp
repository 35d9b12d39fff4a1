#include "connectors/lake/packed_ranges.h"

namespace tenon::connectors::lake {
namespace {

// The bytes of its two bounds follow it.
struct RangeHead {
  static constexpr uint8_t kNoBound = UINT8_MAX;

  uint16_t field;
  bool may_have_nulls;
  bool may_have_values;
  uint8_t least_bytes;
  uint8_t greatest_bytes;
};

}  // namespace

void PackedRanges::add(size_t field, const ValueRange& range) {
  constexpr size_t kLongestBound = 40;
  if (field > UINT16_MAX || (!range.least && !range.greatest && range.may_have_nulls && range.may_have_values)) return;
  std::optional<std::string> least;
  std::optional<std::string> greatest;
  if (range.least) least = range.least->stored().substr(0, kLongestBound);
  if (range.greatest && range.greatest->stored().size() <= kLongestBound) {
    greatest = range.greatest->stored();
  } else if (range.greatest && range.greatest->type().is_string()) {
    // No text has this byte, so it follows whatever was cut off.
    greatest = std::string(range.greatest->stored().substr(0, kLongestBound)) + '\xFF';
  }
  const auto size_of = [](const auto& bound) -> uint8_t { return bound ? bound->size() : RangeHead::kNoBound; };
  const RangeHead head{static_cast<uint16_t>(field), range.may_have_nulls, range.may_have_values, size_of(least),
                       size_of(greatest)};
  bytes_.append(reinterpret_cast<const char*>(&head), sizeof(head)).append(least.value_or("")) += greatest.value_or("");
}

ValueRange PackedRanges::find(size_t field, const Type& type) const {
  std::string_view rest = bytes_;
  const auto take = [&](uint8_t bytes) -> Item {
    if (bytes == RangeHead::kNoBound) return std::nullopt;
    rest.remove_prefix(bytes);
    return Stored(rest.data() - bytes, bytes);
  };
  while (!rest.empty()) {
    RangeHead head{};
    std::memcpy(&head, take(sizeof(head))->data(), sizeof(head));
    const Item least = take(head.least_bytes);
    const Item greatest = take(head.greatest_bytes);
    if (head.field != field) continue;
    ValueRange range{{}, {}, head.may_have_nulls, head.may_have_values, type.is_float()};
    if (least) range.least = Value::from_item(type, least);
    if (greatest) range.greatest = Value::from_item(type, greatest);
    return range;
  }
  return {};
}

}  // namespace tenon::connectors::lake

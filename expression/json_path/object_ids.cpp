#include "expression/json_path/object_ids.h"

#include "types/binary.h"
#include "types/numbers/numeric_groups.h"

namespace tenon::expression {
namespace {

// A length, a head that is short for most numbers, and the digits in the groups of the binary format.
size_t numeric_bytes(std::string_view text) {
  std::string binary;
  append_numeric_groups(binary, text);
  BinaryInput input(binary);
  const auto groups = input.number<uint16_t>();
  const auto weight = input.number<int16_t>();
  input.number<uint16_t>();  // the sign
  const bool is_short = input.number<uint16_t>() < 64 && weight >= -64 && weight < 64;
  return 4 + (is_short ? 2 : 4) + 2 * groups;
}

}  // namespace

uint32_t ObjectIds::add_source(Jsonb value) {
  sources_.push_back(value);
  return sources_.size() - 1;
}

int64_t ObjectIds::id_of(Jsonb object, uint32_t source) {
  if (!offsets_.contains(object.stored().data())) lay_out(sources_[source], 0);
  return source * int64_t{10'000'000'000} + static_cast<int64_t>(offsets_.at(object.stored().data()));
}

void ObjectIds::clear() {
  sources_.clear();
  if (!offsets_.empty()) offsets_ = {};
}

size_t ObjectIds::lay_out(Jsonb value, size_t offset) {
  count_work(16);
  if (value.kind() == JsonKind::kString) return offset + value.text().size();
  if (value.kind() == JsonKind::kNull || value.kind() == JsonKind::kBoolean) return offset;
  offset = (offset + 3) / 4 * 4;
  if (value.kind() == JsonKind::kNumber) return offset + numeric_bytes(value.text());
  if (value.is_object()) offsets_[value.stored().data()] = offset;
  offset += 4 + 4 * value.size();
  for (size_t i = 0; value.is_object() && i < value.size(); count_turn(i++)) offset += 4 + value.key(i).size();
  for (size_t i = 0; i < value.size(); ++i) offset = lay_out(value[i], offset);
  return offset;
}

}  // namespace tenon::expression

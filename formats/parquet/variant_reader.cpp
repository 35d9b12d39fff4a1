// The part of NestedReader that puts a VARIANT together, whether or not it is shredded into typed columns.
#include "formats/parquet/nested_reader.h"
#include "formats/parquet/variant.h"
#include "types/json/strings.h"
#include "types/json/to_json.h"

namespace tenon::connectors::parquet {
namespace {

constexpr const char* kBadVariantSchema = "a variant's fields are not those of the format";

const Field* variant_field(const Field& group, std::string_view name) {
  const auto found = std::ranges::find(group.fields, name, &Field::name);
  if (found == group.fields.end()) return nullptr;
  require(found->repetition != Repetition::kRepeated, kBadVariantSchema);
  return &*found;
}

}  // namespace

std::optional<std::string> NestedReader::take_bytes(const Field* leaf) {
  if (leaf == nullptr) return std::nullopt;
  require(leaf->fields.empty() && leaf->type.id == TypeId::kBytea, kBadVariantSchema);
  if (!is_present(*leaf)) return std::nullopt;
  Cursor& cursor = next_value(*leaf);
  return std::string(cursor.entries.values.stored(cursor.value++));
}

void NestedReader::append_whole_variant(const Field& group) {
  const std::optional<std::string> metadata = take_bytes(variant_field(group, "metadata"));
  require(metadata.has_value(), "a variant has no metadata");
  if (!append_variant_part(group, *metadata)) json_ += "null";
}

bool NestedReader::append_variant_part(const Field& group, std::string_view metadata) {
  // A field that is not read would keep its place, and repeat for ever.
  const size_t known = std::ranges::count_if(std::array{"value", "typed_value"},
                                             [&](const char* name) { return variant_field(group, name) != nullptr; });
  require(known > 0 && group.fields.size() == known + (group.annotation.kind == Logical::kVariant ? 1 : 0),
          kBadVariantSchema);
  const std::optional<std::string> encoded = take_bytes(variant_field(group, "value"));
  const Field* typed = variant_field(group, "typed_value");
  if (typed == nullptr || !is_present(*typed)) {
    if (encoded) append_variant(json_, metadata, *encoded);
    return encoded.has_value();
  }
  if (typed->fields.empty()) {
    Cursor& cursor = next_value(*typed);
    append_json(json_, typed->type, cursor.entries.values.item(cursor.value++), {});
  } else if (typed->collection() == Logical::kList) {
    const Field& element = typed->element();
    append_repeated(typed->fields[0], "[]", [&] {
      if (!is_present(element) || !append_variant_part(element, metadata)) json_ += "null";
    });
  } else {
    append_variant_object(*typed, metadata, encoded);
  }
  return true;
}

// Of two equal keys the later one stays, so the typed ones come last.
void NestedReader::append_variant_object(const Field& typed, std::string_view metadata,
                                         const std::optional<std::string>& others) {
  const size_t start = json_.size();
  others ? append_variant(json_, metadata, *others) : void(json_ += "{}");
  require(json_[start] == '{', "a variant is both an object and another value");
  json_.pop_back();
  for (const Field& member : typed.fields) {
    const size_t before = json_.size();
    append_json_string(json_ += before > start + 1 ? "," : "", member.name);
    json_ += ':';
    if (!is_present(member) || !append_variant_part(member, metadata)) json_.resize(before);
  }
  json_ += '}';
}

}  // namespace tenon::connectors::parquet

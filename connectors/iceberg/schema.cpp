#include "connectors/iceberg/schema.h"

#include "connectors/iceberg/values.h"
#include "source/source_names.h"

namespace tenon::connectors::iceberg {
namespace {

using lake::Field;
using lake::Json;

// The entries of one level of a mapping of names, by their ids.
class NameMapping {
 public:
  explicit NameMapping(Json entries) {
    for (const Json entry : entries.elements()) {
      if (const Json id = entry["field-id"]) entries_.emplace(id.integer(), entry);
    }
  }

  [[nodiscard]] Json operator[](int64_t id) const {
    const auto found = entries_.find(id);
    return found == entries_.end() ? Json() : found->second;
  }

 private:
  std::map<int64_t, Json> entries_;
};

Type primitive_type(const std::string& name) {
  using enum TypeId;
  constexpr std::pair<std::string_view, TypeId> kTypes[] = {
      {"boolean", kBoolean}, {"int", kInteger}, {"long", kBigint},  {"float", kReal},
      {"double", kDouble},   {"date", kDate},   {"time", kTime},    {"timestamp", kTimestamp},
      {"string", kText},     {"uuid", kUuid},   {"binary", kBytea}, {"timestamptz", kTimestampTz}};
  for (const auto& [known, type] : kTypes) {
    if (name == known) return type;
  }
  if (name.starts_with("fixed[")) return kBytea;
  if (const std::optional<Type> type = lake::decimal_type(name)) return *type;
  throw not_supported(fmt::format("the type \"{}\"", excerpt(name)));
}

Field read_member(Json member, const NameMapping& names, size_t depth);

std::vector<Field> read_members(Json type, const NameMapping& names, size_t depth) {
  std::vector<Field> members;
  for (const Json member : type.required("fields").elements()) members.push_back(read_member(member, names, depth));
  return members;
}

Field read_type(Json type, const NameMapping& names, size_t depth) {
  lake::check_nesting(depth);
  if (type.is_string()) return Field::leaf(primitive_type(type.string()));
  const std::string kind = type.required("type").string();
  const auto part = [&](const std::string& key) {
    const NameMapping inner(names[type.required(key + "-id").integer()]["fields"]);
    return read_type(type.required(key), inner, depth + 1);
  };
  if (kind == "struct") return Field::nested(Field::Kind::kStruct, read_members(type, names, depth + 1));
  if (kind == "list") return Field::nested(Field::Kind::kList, {part("element")});
  if (kind == "map") return Field::nested(Field::Kind::kMap, {part("key"), part("value")});
  throw not_supported(fmt::format("the type \"{}\"", excerpt(kind)));
}

Field read_member(Json member, const NameMapping& names, size_t depth) {
  const int64_t id = member.required("id").integer();
  Field field = read_type(member.required("type"), NameMapping(names[id]["fields"]), depth);
  field.id = id;
  field.name = member.required("name").string();
  for (const Json name : names[id]["names"].elements()) field.stored_names.push_back(name.string());
  if (const Json value = member["initial-default"]) {
    if (field.kind != Field::Kind::kLeaf)
      throw not_supported(fmt::format("the initial-default of the nested field \"{}\"", excerpt(field.name)));
    field.initial_default = value_from_json(value, field.type);
  }
  return field;
}

}  // namespace

std::vector<Field> read_fields(Json schema, Json names) { return read_members(schema, NameMapping(names), 0); }

std::optional<Field> read_column(Json schema, int64_t id, Json names) {
  for (const Json member : schema.required("fields").elements()) {
    if (member.required("id").integer() == id) return read_member(member, NameMapping(names), 0);
  }
  return std::nullopt;
}

}  // namespace tenon::connectors::iceberg

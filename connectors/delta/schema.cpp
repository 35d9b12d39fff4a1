#include "connectors/delta/schema.h"

#include <cmath>

#include "connectors/lake/faults.h"
#include "core/names.h"
#include "source/source_names.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::delta {
namespace {

using lake::Field;
using lake::Json;
using lake::Matching;

// Says whether the protocol lets columns be mapped.
bool check_protocol(Json protocol) {
  constexpr std::array<std::string_view, 11> kKnown{"columnMapping",
                                                    "deletionVectors",
                                                    "timestampNtz",
                                                    "v2Checkpoint",
                                                    "vacuumProtocolCheck",
                                                    "typeWidening",
                                                    "typeWidening-preview",
                                                    "variantType",
                                                    "variantType-preview",
                                                    "variantShredding",
                                                    "variantShredding-preview"};
  const int64_t version = protocol.required("minReaderVersion").integer();
  if (version < 1 || version > 3) throw not_supported(fmt::format("Delta's reader version {}", version));
  bool maps_columns = version == 2;
  for (const Json feature : protocol["readerFeatures"].elements()) {
    const std::string name = feature.string();
    if (std::ranges::count(kKnown, name) == 0) throw not_supported(fmt::format("the feature \"{}\"", excerpt(name)));
    maps_columns |= name == "columnMapping";
  }
  return maps_columns;
}

std::optional<Matching> mapping_of(Json mode) {
  const std::string name = mode ? ascii_lower(mode.string()) : "none";
  if (name == "none") return std::nullopt;
  if (name != "id" && name != "name") throw not_supported(fmt::format("the column mapping mode \"{}\"", excerpt(name)));
  return name == "id" ? Matching::kIds : Matching::kNames;
}

Field primitive_field(const std::string& name) {
  using enum TypeId;
  constexpr std::pair<std::string_view, TypeId> kTypes[] = {
      {"string", kText},   {"long", kBigint}, {"integer", kInteger},       {"short", kSmallint},
      {"byte", kSmallint}, {"float", kReal},  {"double", kDouble},         {"boolean", kBoolean},
      {"binary", kBytea},  {"date", kDate},   {"timestamp", kTimestampTz}, {"timestamp_ntz", kTimestamp},
      {"void", kText}};
  for (const auto& [known, type] : kTypes) {
    if (name == known) return Field::leaf(type);
  }
  if (name == "variant") return Field::nested(Field::Kind::kVariant, {});
  if (const std::optional<Type> type = lake::decimal_type(name)) return Field::leaf(*type);
  throw not_supported(fmt::format("the type \"{}\"", excerpt(name)));
}

// `mapping` is nothing in a table that does not map its columns.
std::vector<Field> read_members(Json type, std::optional<Matching> mapping, size_t depth);

Field read_type(Json type, std::optional<Matching> mapping, size_t depth) {
  lake::check_nesting(depth);
  if (type.is_string()) return primitive_field(type.string());
  const std::string kind = type.required("type").string();
  const auto part = [&](std::string_view key) { return read_type(type.required(key), mapping, depth + 1); };
  if (kind == "struct") return Field::nested(Field::Kind::kStruct, read_members(type, mapping, depth + 1));
  if (kind == "array") return Field::nested(Field::Kind::kList, {part("elementType")});
  if (kind == "map") return Field::nested(Field::Kind::kMap, {part("keyType"), part("valueType")});
  throw not_supported(fmt::format("the type \"{}\"", excerpt(kind)));
}

std::vector<Field> read_members(Json type, std::optional<Matching> mapping, size_t depth) {
  std::vector<Field> members;
  for (const Json member : type.required("fields").elements()) {
    Field& field = members.emplace_back(read_type(member.required("type"), mapping, depth));
    field.name = member.required("name").string();
    field.stored_names = {mapping ? member["metadata"].required("delta.columnMapping.physicalName").string()
                                  : field.name};
    if (mapping == Matching::kIds) field.id = member["metadata"].required("delta.columnMapping.id").integer();
  }
  return members;
}

// Some writers pass a decimal's bounds through a double, and those of a narrower type stay after it is widened.
bool has_usable_bounds(const Type& type, bool was_widened) {
  constexpr int kDigitsOfDouble = 15;
  if (type.id == TypeId::kNumeric) return type.precision <= kDigitsOfDouble;
  return type.id != TypeId::kBytea && !(was_widened && type.is_float());
}

std::optional<Value> bound_from(Json bound, const Type& type, bool is_upper) {
  if (!bound || bound.is_object() || bound.is_array()) return std::nullopt;
  try {
    // A text is cut off after some characters, and no text has this byte.
    if (type.is_string()) return Value::text(bound.string() + (is_upper ? "\xFF" : ""));
    const Value value = cast(Value::text(bound.scalar()), type);
    if (type.is_float() && std::isnan(cast(value, TypeId::kDouble).get<double>())) return std::nullopt;
    if (type.id != TypeId::kTimestamp && type.id != TypeId::kTimestampTz) return value;
    // A time is cut down to milliseconds, which before 1970 some writers do upwards.
    const auto micros = value.get<int64_t>();
    return Value::of(type, checked_timestamp(Int128{micros} + (is_upper ? 999 : micros <= 0 ? -999 : 0)));
  } catch (const Error&) {
    // The rows decide.
    return std::nullopt;
  }
}

}  // namespace

Schema::Schema(Json protocol, Json metadata, lake::Snapshot& snapshot) : fields_(snapshot.fields) {
  const std::optional<Matching> mapping =
      check_protocol(protocol) ? mapping_of(metadata["configuration"]["delta.columnMapping.mode"]) : std::nullopt;
  if (const Json format = metadata["format"]["provider"]; format && ascii_lower(format.string()) != "parquet")
    throw not_supported(fmt::format("the format \"{}\" of data files", excerpt(format.string())));
  const std::string text = metadata.required("schemaString").string();
  const Json root = Json::parse(text);
  snapshot.fields = read_members(root, mapping, 0);
  snapshot.columns = fields_.size();
  snapshot.matching = mapping.value_or(Matching::kNames);

  std::vector<std::string> names;
  for (const Json member : root["fields"].elements()) {
    const Field& field = fields_[names.size()];
    if (field.kind == Field::Kind::kLeaf) leaves_.emplace(field.stored_names[0], names.size());
    has_usable_bounds_.push_back(
        has_usable_bounds(field.type, static_cast<bool>(member["metadata"]["delta.typeChanges"])));
    names.push_back(field.name);
  }
  for (const Json column : metadata["partitionColumns"].elements()) {
    const std::optional<size_t> field = match_name(column.string(), names);
    if (!field || fields_[*field].kind != Field::Kind::kLeaf)
      throw lake::damaged("the partition column \"{}\" is no plain column of the table", excerpt(column.string()));
    partition_fields_.push_back(*field);
  }
}

lake::Partition Schema::partition_of(Json values) const {
  lake::Partition partition;
  for (const size_t position : partition_fields_) {
    const Field& field = fields_[position];
    Json given = values[field.stored_names[0]];
    values.for_each_member([&](std::string_view name, Json value) {
      if (!given && equal_ignoring_case(name, field.stored_names[0])) given = value;
    });
    Value value = Value::null(field.type);
    if (given && given.text() != "\"\"") {
      value = field.type.id == TypeId::kBytea ? Value::text(given.bytes(), field.type)
                                              : cast(Value::text(given.scalar()), field.type);
    }
    partition.constants.emplace_back(position, std::move(value));
  }
  return partition;
}

lake::PackedRanges Schema::ranges_of(Json statistics, std::optional<uint64_t> rows) const {
  std::map<size_t, ValueRange> ranges;
  const auto for_each_leaf = [&](std::string_view key, const auto& visit) {
    statistics[key].for_each_member([&](std::string_view name, Json value) {
      if (const auto leaf = leaves_.find(name); leaf != leaves_.end() && value) visit(leaf->second, value);
    });
  };
  for_each_leaf("minValues", [&](size_t field, Json value) {
    if (has_usable_bounds_[field]) ranges[field].least = bound_from(value, fields_[field].type, false);
  });
  for_each_leaf("maxValues", [&](size_t field, Json value) {
    if (has_usable_bounds_[field]) ranges[field].greatest = bound_from(value, fields_[field].type, true);
  });
  for_each_leaf("nullCount", [&](size_t field, Json value) {
    ranges[field].may_have_nulls = value.count() > 0;
    ranges[field].may_have_values = value.count() != rows;
  });
  lake::PackedRanges packed;
  for (auto& [field, range] : ranges) {
    // A writer that let NaN into one bound may have spoilt the other.
    if (fields_[field].type.is_float() && !(range.least && range.greatest)) range.least = range.greatest = std::nullopt;
    packed.add(field, range);
  }
  return packed;
}

}  // namespace tenon::connectors::delta

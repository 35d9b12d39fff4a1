#include "connectors/lake/mapped_file.h"

#include "connectors/lake/faults.h"
#include "core/names.h"
#include "formats/json/text.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/table.h"
#include "types/json/reader.h"
#include "vector/nested.h"

namespace tenon::connectors::lake {
namespace {

using Kind = Field::Kind;
using parquet::Logical;
using parquet::Physical;

bool is_timestamp(const Type& type) { return type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz; }

// Whether the Parquet reader can itself give the leaf that type.
bool decodes_as(const parquet::Field& leaf, const Type& type) {
  const Type& own = leaf.type;
  const bool is_plain_bytes = leaf.physical >= Physical::kBytes && leaf.annotation.kind != Logical::kDecimal;
  if (own == type || leaf.annotation.kind == Logical::kAlwaysNull) return true;
  switch (type.id) {
    case TypeId::kText: return is_plain_bytes && leaf.physical == Physical::kBytes;
    case TypeId::kBytea: return is_plain_bytes;
    case TypeId::kUuid: return is_plain_bytes && leaf.physical == Physical::kFixedBytes && leaf.length == 16;
    case TypeId::kNumeric: return own.id == TypeId::kNumeric && own.scale == type.scale;
    default:
      return (is_timestamp(own) && is_timestamp(type)) ||
             (own.is_integer() && type.is_integer() && leaf.physical == Physical::kInt32 && leaf.annotation.is_signed);
  }
}

bool widens_to(const Type& from, const Type& to) {
  if (from.is_integer()) return to.is_integer() || to.id == TypeId::kNumeric || to.id == TypeId::kDouble;
  if (from.id == TypeId::kNumeric) return to.id == TypeId::kNumeric && to.scale >= from.scale;
  return (from.id == TypeId::kReal && to.id == TypeId::kDouble) ||
         (from.id == TypeId::kDate && to.id == TypeId::kTimestamp);
}

// Finds the table's fields in a file, and gives the file's leaves the types that spare a conversion.
class Mapper {
 public:
  explicit Mapper(Matching matching) : matching_(matching) {}

  [[nodiscard]] std::vector<Mapping> map_members(std::span<const Field* const> wanted,
                                                 std::vector<parquet::Field>& stored, bool is_in_json) const {
    if (matching_ == Matching::kIds &&
        std::ranges::none_of(stored, [](const auto& each) { return each.id.has_value(); })) {
      throw not_supported("a data file without field ids, in a table that has no mapping of names,")
          .hint("Write the file again with field ids.");
    }
    std::vector<Mapping> mappings;
    for (const Field* field : wanted) {
      count_work(stored.size());
      const std::optional<size_t> source = find(*field, stored);
      if (!source) {
        mappings.push_back({field});
        continue;
      }
      if (stored[*source].repetition == parquet::Repetition::kRepeated)
        throw not_supported(fmt::format("the list \"{}\", which is a bare repeated field,", field->name));
      mappings.push_back(map(*field, stored[*source], field->name, is_in_json));
      mappings.back().source = source;
      mappings.back().source_name = stored[*source].name;
    }
    return mappings;
  }

 private:
  [[nodiscard]] std::optional<size_t> find(const Field& field, std::span<const parquet::Field> stored) const {
    std::optional<size_t> found;
    for (size_t i = 0; i < stored.size(); ++i) {
      if (matching_ != Matching::kNames && stored[i].id) {
        if (stored[i].id == field.id) return i;
      } else if (matching_ != Matching::kIds && std::ranges::count(field.stored_names, stored[i].name) > 0) {
        if (matching_ == Matching::kNames) return i;
        found = i;
      }
    }
    for (size_t i = 0; i < stored.size() && !found && matching_ == Matching::kNames; ++i) {
      if (equal_ignoring_case(field.stored_names[0], stored[i].name)) found = i;
    }
    return found;
  }

  static bool has_shape(const Field& field, const parquet::Field& stored) {
    switch (field.kind) {
      case Kind::kLeaf:
        return stored.fields.empty() && (decodes_as(stored, field.type) || widens_to(stored.type, field.type));
      case Kind::kStruct: return stored.shape == parquet::Field::Shape::kRow;
      case Kind::kList: return stored.collection() == Logical::kList;
      case Kind::kMap: return stored.collection() == Logical::kMap;
      case Kind::kVariant: break;
    }
    return !stored.fields.empty() && stored.collection() == Logical::kNone;
  }

  [[nodiscard]] Mapping map(const Field& field, parquet::Field& stored, const std::string& name,
                            bool is_in_json) const {
    if (!has_shape(field, stored)) {
      throw Error(SqlState::kDatatypeMismatch, "\"{}\" has the type {}, but {} in the table", name, stored.type.name(),
                  field.type.name())
          .hint("Write the file again with the table's types.");
    }
    Mapping mapping{&field, 0};
    is_in_json |= field.type.id == TypeId::kJsonb;
    if (field.kind == Kind::kLeaf) {
      if (decodes_as(stored, field.type)) stored.type = field.type;
      if (is_in_json && stored.type != field.type && !field.type.is_integer()) {
        throw not_supported(fmt::format("a change from {} to {} in \"{}\", within a map or a list of lists,",
                                        stored.type.name(), field.type.name(), name));
      }
      mapping.is_as_stored = is_in_json || stored.type == field.type;
      return mapping;
    }
    if (field.kind == Kind::kVariant) stored.annotation.kind = Logical::kVariant;
    mapping.parts = map_parts(field, stored, name, is_in_json);
    parquet::settle_group(stored);
    mapping.is_as_stored = std::ranges::all_of(mapping.parts, &Mapping::is_as_stored);
    if (field.kind != Kind::kStruct) return mapping;
    mapping.is_as_stored &= stored.fields.size() == field.fields.size();
    for (size_t i = 0; i < field.fields.size(); ++i)
      mapping.is_as_stored &= mapping.parts[i].source == i && mapping.parts[i].source_name == field.fields[i].name;
    return mapping;
  }

  [[nodiscard]] std::vector<Mapping> map_parts(const Field& field, parquet::Field& stored, const std::string& name,
                                               bool is_in_json) const {
    parquet::Field& inner = stored.fields[0];
    if (field.kind == Kind::kList)
      return {map(field.fields[0], &stored.element() == &inner ? inner : inner.fields[0], name, is_in_json)};
    if (field.kind == Kind::kMap) {
      Mapping key = map(field.fields[0], inner.fields[0], name, true);
      if (!key.is_as_stored) throw not_supported(fmt::format("a change of the fields in the keys of \"{}\"", name));
      return {std::move(key), map(field.fields[1], inner.fields[1], name, true)};
    }
    if (field.kind == Kind::kVariant) return {};
    std::vector<const Field*> members;
    for (const Field& member : field.fields) members.push_back(&member);
    return map_members(members, stored.fields, is_in_json);
  }

  Matching matching_;
};

void add_absent_json(const Field& field, JsonbBuilder& builder) {
  if (!field.initial_default) return builder.add(Jsonb::null());
  std::string text;
  std::string stored;
  json::append_value(text, Vector::constant(*field.initial_default, 1), 0);
  JsonReader().append_jsonb(stored, text);
  builder.add(Jsonb(stored));
}

void add_mapped_json(const Mapping& mapping, Jsonb value, JsonbBuilder& builder) {
  if (mapping.is_as_stored || value.is_scalar()) return builder.add(value);
  builder.open();
  if (mapping.field->kind == Kind::kStruct) {
    for (const Mapping& member : mapping.parts) {
      builder.add_key(member.field->name);
      const std::optional<Jsonb> found = member.source ? value.find(member.source_name) : std::nullopt;
      found ? add_mapped_json(member, *found, builder) : add_absent_json(*member.field, builder);
    }
  } else {
    for (size_t i = 0; i < value.size(); ++i) {
      if (value.is_object()) builder.add_key(value.key(i));
      add_mapped_json(mapping.parts.back(), value[i], builder);
    }
  }
  builder.close(value.kind());
}

Vector mapped_values(const Mapping& mapping, const Vector& stored) {
  const Field& field = *mapping.field;
  if (mapping.is_as_stored) return stored;
  if (field.kind == Kind::kLeaf) return cast(stored, field.type);
  if (field.type.id == TypeId::kJsonb) {
    return map_stored(stored, field.type, [&](Stored value, std::string& out) {
      JsonbBuilder builder(out);
      add_mapped_json(mapping, Jsonb(value), builder);
    });
  }
  if (field.kind == Kind::kStruct) {
    std::vector<Vector> members;
    for (const Mapping& member : mapping.parts) {
      members.push_back(member.source ? mapped_values(member, field_of(stored, *member.source))
                                      : Vector::constant(member.field->value_where_absent(), stored.size()));
    }
    return make_rows(field.type, members, stored.size()).with_nulls_of(stored);
  }
  const ArrayElements arrays(stored);
  const std::shared_ptr<uint32_t[]> starts = std::make_shared<uint32_t[]>(stored.size() + 1);
  for (size_t row = 0; row < stored.size(); ++row) starts.get()[row + 1] = starts.get()[row] + arrays.count(row);
  Vector elements = starts.get()[stored.size()] == 0 ? Vector(field.type.element_type(), 0)
                                                     : mapped_values(mapping.parts[0], elements_of(stored));
  return Vector(field.type, stored.size(), Encoding::kElements, Vector::as_children({std::move(elements)}), starts)
      .with_nulls_of(stored);
}

}  // namespace

MappedFile::MappedFile(const FileName& name, std::span<const Field* const> wanted, Matching matching, bool numbers_rows)
    : shown_(name.shown) {
  const auto adapt = [&](std::vector<parquet::Field>& stored) {
    if (!wanted.empty()) mappings_ = Mapper(matching).map_members(wanted, stored, false);
  };
  table_ = parquet::open_adapted_file(name.readable({}), {adapt, numbers_rows});
}

Vector MappedFile::converted(size_t position, const Vector& stored) const {
  if (is_as_stored(position)) return stored;
  Vector values;
  naming("Parquet file", shown_, [&] { values = mapped_values(mappings_[position], stored); });
  return values;
}

}  // namespace tenon::connectors::lake

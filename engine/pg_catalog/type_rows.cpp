// The rows that tell of types and collations.
#include "engine/pg_catalog/rows.h"
#include "types/enums/enum.h"
#include "wire/type_oid.h"

namespace tenon::engine::pg_rows {
namespace {

constexpr std::array<std::string_view, 4> kTypeFunctions{"in", "out", "recv", "send"};

std::string type_function_name(std::string_view type, std::string_view suffix) {
  // PostgreSQL names the functions of some types with an underscore.
  constexpr std::string_view kWithUnderscore =
      " array cidr date enum inet interval json jsonb jsonpath numeric record time timestamp timestamptz timetz uuid ";
  if (type == "money") return fmt::format("cash_{}", suffix);
  const bool has_underscore = kWithUnderscore.find(fmt::format(" {} ", type)) != std::string_view::npos;
  return fmt::format("{}{}{}", type, has_underscore ? "_" : "", suffix);
}

struct TypeRow {
  int32_t oid;
  std::string name;
  Oid schema;
  int16_t size;
  char kind;
  char category;
  std::string_view functions;  // what their names start with
  Oid relation = 0;
  int32_t element = 0;
  int32_t array = 0;
};

// Adds its array too.
void add_type_row(CellRows& rows, const TypeRow& type, Oid collation) {
  std::vector<Cell>& row =
      rows.emplace_back(std::vector<Cell>{type.oid, type.name, type.schema, type.size, type.size > 0 && type.size <= 8,
                                          type.kind, type.category, type.relation, type.element, type.array});
  for (const std::string_view suffix : kTypeFunctions) {
    const std::string name = type_function_name(type.functions, suffix);
    row.emplace_back(Value::text(make_object_name(type_functions().oid_of(name), name), TypeId::kRegproc));
  }
  const auto [alignment, storage] = layout_of(type.size, type.oid);
  row.insert(row.end(), {alignment, storage, collation});
  if (type.array == 0) return;
  const bool is_pseudo = type.kind == 'p';
  add_type_row(rows,
               {type.array, "_" + type.name, type.schema, -1, is_pseudo ? 'p' : 'b', is_pseudo ? 'P' : 'A', "array", 0,
                type.oid},
               collation);
}

}  // namespace

const OidTable& type_functions() {
  [[clang::no_destroy]] static const OidTable kFunctions = [] {
    OidTable functions;
    for (const std::string_view suffix : kTypeFunctions) {
      for (const std::string_view kind : {"array", "enum"}) functions.add(type_function_name(kind, suffix));
      for (const wire::KnownType& type : wire::known_types()) functions.add(type_function_name(type.name, suffix));
    }
    return functions;
  }();
  return kFunctions;
}

std::pair<char, char> layout_of(int16_t size, int32_t type_oid) {
  const bool stays_in_row = std::ranges::any_of(std::array{TypeId::kNumeric, TypeId::kInet, TypeId::kCidr},
                                                [&](TypeId id) { return Type(id).oid() == type_oid; });
  if (size < 0) return {'i', stays_in_row ? 'm' : 'x'};
  return {size == 2 ? 's' : (size == 4 ? 'i' : (size == 1 || type_oid == Type(TypeId::kUuid).oid() ? 'c' : 'd')), 'p'};
}

Oid collation_of(const Type& type) {
  const Type& element = type.is_array() ? type.element_type() : type;
  if (element.id == TypeId::kCollatedText) return OidTable().add(element.detail().collation.name);
  return element.is_string() && element.oid() == element.operations().oid ? kDefaultCollationOid : 0;
}

CellRows types(Objects& objects) {
  CellRows rows;
  for (const auto& [name, type, oid, array_oid, size, category] : wire::known_types()) {
    add_type_row(rows,
                 {oid, std::string(name), kPgCatalogOid, size, category == 'P' || category == 'X' ? 'p' : 'b', category,
                  name, 0, type.is_array() ? wire::to_postgres(type.element_type()).oid : 0, array_oid},
                 category == 'S' ? kDefaultCollationOid : 0);
  }
  for (const auto& [name, type] : objects.types()) {
    const bool is_enum = type.id == TypeId::kEnum;
    add_type_row(rows,
                 {type.oid(), name.name, objects.schemas().oid_of(name.schema), type.operations().binary_size,
                  is_enum ? 'e' : 'c', is_enum ? 'E' : 'C', is_enum ? "enum" : "record",
                  is_enum ? 0 : objects.listing().oid_of(name), 0, type.detail().array_oid},
                 0);
  }
  return rows;
}

CellRows enum_labels(Objects& objects) {
  CellRows rows;
  OidTable oids;
  for (const auto& [name, type] : objects.types()) {
    const TypeDetail& detail = type.detail();
    for (const uint32_t label : ordered_enum_labels(type)) {
      rows.push_back({oids.add(fmt::format("{} {}", type.oid(), label)), type.oid(),
                      Value::of(TypeId::kReal, static_cast<float>(detail.ranks[label] + 1)), detail.names[label]});
    }
  }
  return rows;
}

// Those that have been declared, and those of ICU that a stored column has.
CellRows collations(Objects& objects) {
  CellRows rows{{kDefaultCollationOid, "default", kPgCatalogOid, 'd', true, nullptr}};
  std::set<Oid> listed;
  const auto add = [&](const Type& type, Oid schema) {
    if (type.id != TypeId::kCollatedText || schema == 0 || !listed.insert(collation_of(type)).second) return;
    const Collation& own = type.detail().collation;
    rows.push_back({collation_of(type), own.name, schema, own.locale.empty() ? 'c' : 'i', own.is_deterministic,
                    own.locale.empty() ? Cell(nullptr) : Cell(own.locale)});
  };
  for (const auto& [name, type] : objects.contents().types) add(type, objects.schemas().oid_of(name.schema));
  for (const auto& [oid, object] : objects.classes()) {
    for (size_t i = 0; object.table() != nullptr && i < object.table()->columns.size(); ++i) {
      const Type& type = object.table()->columns[i].type;
      add(type.is_array() ? type.element_type() : type, kPgCatalogOid);
    }
  }
  return rows;
}

CellRows procedures(Objects& /*objects*/) {
  CellRows rows;
  for (const auto& [name, oid] : type_functions().entries()) rows.push_back({oid, name});
  return rows;
}

}  // namespace tenon::engine::pg_rows

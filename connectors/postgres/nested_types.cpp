#include "connectors/postgres/nested_types.h"

#include <fmt/format.h>

#include "types/enums/enum.h"
#include "types/rows/composite.h"

namespace tenon::connectors::postgres {
namespace {

// A row for each part of each type that the listed ones lead to. Only arrays with commas can be read from their text.
constexpr std::string_view kNestedTypesQuery = R"(
WITH RECURSIVE parts (type, kind, place, name, part, modifier) AS (
  SELECT 0::oid, '', 0::float8, '' COLLATE "C", unnest('{{{}}}'::oid[]), 0
  UNION
  SELECT t.oid, own.* FROM parts JOIN pg_type t ON t.oid = parts.part CROSS JOIN LATERAL (
    SELECT 'a', 0::float8, '' COLLATE "C", e.oid, -1 FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid AND e.typdelim = ','
    UNION ALL SELECT 'd', 0, '', t.typbasetype, t.typtypmod WHERE t.typtype = 'd'
    UNION ALL SELECT 'e', enumsortorder, enumlabel::text, 0, -1 FROM pg_enum WHERE enumtypid = t.oid
    UNION ALL SELECT 'c', attnum, attname::text, atttypid, atttypmod FROM pg_attribute
              WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) own)
SELECT type, kind, typname, format('%I.%I', nspname, typname), name, part, modifier
FROM parts JOIN pg_type t ON t.oid = type JOIN pg_namespace s ON s.oid = typnamespace ORDER BY type, place)";

}  // namespace

NestedTypes::NestedTypes(Client& client, const Result& columns, Scalar scalar) : scalar_(std::move(scalar)) {
  std::vector<uint32_t> unknown;
  for (int i = 0; i < columns.columns(); ++i) {
    if (!scalar_(columns.column_type(i), columns.column_modifier(i)).has_binary_form)
      unknown.push_back(columns.column_type(i));
  }
  if (unknown.empty()) return;
  for (const std::vector<std::string>& row : client.ask(fmt::format(kNestedTypesQuery, fmt::join(unknown, ",")))) {
    Description& type =
        described_.try_emplace(std::stoul(row[0]), Description{row[1][0], row[2], row[3]}).first->second;
    type.parts.push_back({row[4], static_cast<uint32_t>(std::stoul(row[5])), std::stoi(row[6])});
  }
}

SourceType NestedTypes::resolve(uint32_t oid, int modifier, size_t depth) const {
  constexpr size_t kDeepest = 20;
  count_work();
  const auto found = described_.find(oid);
  if (found == described_.end()) return scalar_(oid, modifier);
  if (depth > kDeepest) return {TypeId::kText, false};
  const Description& own = found->second;
  if (own.kind == 'd') return resolve(own.parts[0].oid, own.parts[0].modifier, depth + 1);
  if (own.kind == 'a') {
    const auto [element, has_binary_form] = resolve(own.parts[0].oid, modifier, depth + 1);
    // A domain may be an array itself, and those elements need not have one shape.
    if (element.is_array()) return {Type::array_of(TypeId::kText), false};
    return {Type::array_of(element), has_binary_form};
  }
  std::vector<std::string> names;
  for (const Part& part : own.parts) names.push_back(part.name);
  if (own.kind == 'e') {
    TypeDetail detail = make_enum_type(own.name, std::move(names)).detail();
    detail.internal_name = own.qualified_name;
    return {{TypeId::kEnum, std::move(detail)}};
  }
  std::vector<Type> fields;
  bool has_binary_form = true;
  for (const Part& part : own.parts) {
    const SourceType field = resolve(part.oid, part.modifier, depth + 1);
    fields.push_back(field.type);
    has_binary_form &= field.has_binary_form;
  }
  return {make_composite_type(own.name, Type::row_of(std::move(fields), std::move(names))), has_binary_form};
}

std::optional<SourceType> NestedTypes::find(uint32_t oid, int modifier) const {
  try {
    return described_.contains(oid) ? std::optional(resolve(oid, modifier, 0)) : std::nullopt;
  } catch (const Error& error) {
    if (error.state() != SqlState::kStatementTooComplex && error.state() != SqlState::kInvalidName) throw;
    return std::nullopt;
  }
}

}  // namespace tenon::connectors::postgres

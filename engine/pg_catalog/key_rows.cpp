// The rows that tell of indexes and constraints.
#include <fmt/format.h>
#include "engine/pg_catalog/object_names.h"
#include "engine/pg_catalog/rows.h"

namespace tenon::engine::pg_rows {
namespace {

constexpr int64_t kOperatorClassOid = 10'000;

Cell column_numbers(const std::vector<Key::Part>& columns) {
  std::vector<int64_t> numbers;
  numbers.reserve(columns.size());
  for (const Key::Part& column : columns) numbers.push_back(static_cast<int64_t>(column.position) + 1);
  return numbers.empty() ? Cell(nullptr) : number_array(numbers, TypeId::kSmallint);
}

char rule_letter(std::string_view rule) {
  static const std::map<std::string_view, char> kLetters{
      {"RESTRICT", 'r'}, {"CASCADE", 'c'}, {"SET NULL", 'n'}, {"SET DEFAULT", 'd'}};
  return kLetters.contains(rule) ? kLetters.at(rule) : 'a';
}

}  // namespace

CellRows indexes(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, index] : objects.indexes()) {
    const size_t count = index.parts.size();
    std::vector<int64_t> numbers;
    std::vector<std::string> expressions;
    for (const IndexObject::Part& part : index.parts) {
      numbers.push_back(static_cast<int64_t>(part.number));
      if (part.number == 0) expressions.push_back(part.sql);
    }
    const auto each = [&](int64_t number, TypeId type) {
      return number_array(std::vector(count, number), type, TypeId::kVector);
    };
    rows.push_back({oid, index.table, count, count, index.is_unique, index.is_primary,
                    number_array(numbers, TypeId::kSmallint, TypeId::kVector), each(0, TypeId::kOid),
                    each(kOperatorClassOid, TypeId::kOid), each(0, TypeId::kSmallint),
                    expressions.empty() ? Cell(nullptr) : Cell(fmt::format("{}", fmt::join(expressions, ", "))),
                    index.predicate.empty() ? Cell(nullptr) : Cell(index.predicate)});
  }
  return rows;
}

CellRows named_indexes(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, index] : objects.indexes()) {
    const catalog::RelationName& table = objects.classes().at(index.table).name;
    rows.push_back({table.schema, table.name, objects.classes().at(oid).name.name,
                    index_definition(objects, oid, index, 0, false)});
  }
  return rows;
}

CellRows index_statistics(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, index] : objects.indexes()) {
    const catalog::RelationName& table = objects.classes().at(index.table).name;
    rows.push_back({index.table, oid, table.schema, table.name, objects.classes().at(oid).name.name});
  }
  return rows;
}

CellRows constraints(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, constraint] : objects.constraints()) {
    const Key& key = constraint.key;
    const std::optional<Key::Reference>& to = key.reference;
    const char kind = to ? 'f' : (key.is_primary ? 'p' : (constraint.check.empty() ? 'u' : 'c'));
    rows.push_back({oid, key.name, objects.schemas().oid_of(key.table.schema), kind, constraint.table, constraint.index,
                    constraint.referenced_table, to ? rule_letter(to->update_rule) : ' ',
                    to ? rule_letter(to->delete_rule) : ' ', to ? (to->matches_fully ? 'f' : 's') : ' ', kind != 'c',
                    column_numbers(key.columns), to ? column_numbers(to->columns) : Cell(nullptr),
                    kind == 'c' ? Cell(constraint.check) : Cell(nullptr)});
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows

#include "engine/system_table.h"

#include "connectors/memory_table.h"
#include "core/parse.h"
#include "types/object_names/object_name.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

struct HeadedColumn {
  Column column;
  std::optional<Value> constant;
};

std::vector<HeadedColumn> read_heading(std::string_view heading) {
  std::vector<HeadedColumn> columns;
  for (; !heading.empty(); take_char(heading, ' ')) {
    Column column{std::string(take_while(heading, [](char c) { return c != ' ' && c != ':' && c != '='; })),
                  TypeId::kText};
    if (take_char(heading, ':')) {
      column.type = type_from_name(take_while(heading, [](char c) { return is_letter(c) || is_digit(c); })).value();
      if (take_char(heading, '[') && take_char(heading, ']')) column.type = Type::array_of(column.type);
    }
    std::optional<Value> constant;
    if (take_char(heading, '=')) {
      const std::string_view text = take_while(heading, [](char c) { return c != ' '; });
      constant = (text == "?" ? Cell(nullptr) : Cell(text)).as(column.type);
    }
    columns.push_back({std::move(column), std::move(constant)});
  }
  return columns;
}

}  // namespace

Value Cell::as(Type type) const {
  if (value_.is_null()) return Value::null(type);
  if (value_.type() == type) return value_;
  if (type.is_object_name()) return Value::text(make_object_name(0, value_.string()), type);  // only "-", for none
  if (value_.type().id != TypeId::kBigint) return cast(value_, type);
  return type.id == TypeId::kOid || type.id == TypeId::kTimestampTz ? Value::of(type, value_.get<int64_t>())
                                                                    : cast(value_, type);
}

std::vector<Column> columns_of_heading(std::string_view heading) {
  std::vector<Column> columns;
  for (HeadedColumn& headed : read_heading(heading)) columns.push_back(std::move(headed.column));
  return columns;
}

std::shared_ptr<const connectors::Table> make_system_table(std::string_view heading, const CellRows& rows) {
  const std::vector<HeadedColumn> columns = read_heading(heading);
  std::vector<std::vector<Value>> values;
  values.reserve(rows.size());
  for (const std::vector<Cell>& cells : rows) {
    std::vector<Value>& row = values.emplace_back();
    row.reserve(columns.size());
    size_t next = 0;
    for (const auto& [column, constant] : columns)
      row.push_back(constant ? *constant : cells.at(next++).as(column.type));
    TENON_CHECK(next == cells.size());
  }
  return connectors::MemoryTable::from_rows(columns_of_heading(heading), values);
}

}  // namespace tenon::engine

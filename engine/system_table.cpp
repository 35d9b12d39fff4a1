#include "engine/system_table.h"

#include "core/parse.h"
#include "types/object_names/object_name.h"
#include "vector/cast.h"
#include "vector/nested.h"

namespace tenon::engine {
namespace {

struct HeadedColumn {
  Column column;
  std::optional<Value> constant;
};

// PostgreSQL's "char". It is a text in all but the OID that clients are told.
Type letter_type() { return {TypeId::kText, {.name = "\"char\"", .internal_name = "char", .oid = 18}}; }

std::vector<HeadedColumn> read_heading(std::string_view heading) {
  std::vector<HeadedColumn> columns;
  for (; !heading.empty(); take_char(heading, ' ')) {
    Column column{std::string(take_while(heading, [](char c) { return c != ' ' && c != ':' && c != '='; })),
                  TypeId::kText};
    if (take_char(heading, ':')) {
      const std::string_view name = take_while(heading, [](char c) { return is_letter(c) || is_digit(c); });
      column.type = name == "char" ? letter_type() : type_from_name(name).value();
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

Value Cell::as(const Type& type) const {
  if (value_.is_null()) return Value::null(type);
  if (value_.type() == type) return value_;
  if (type.is_object_name()) return Value::text(make_object_name(0, value_.string()), type);  // only "-", for none
  if (value_.type().id == TypeId::kText && type.id == TypeId::kText) return Value::text(value_.string(), type);
  if (value_.type().id != TypeId::kBigint) return cast(value_, type);
  return type.id == TypeId::kOid || type.id == TypeId::kTimestampTz ? Value::of(type, value_.get<int64_t>())
                                                                    : cast(value_, type);
}

Cell text_array(std::span<const std::string> texts) {
  if (texts.empty()) return nullptr;
  std::vector<Value> elements;
  for (const std::string& text : texts) elements.push_back(Value::text(text));
  return make_array(Type::array_of(TypeId::kText), elements);
}

Value number_array(std::span<const int64_t> numbers, TypeId element, TypeId kind) {
  std::vector<Value> elements;
  for (const int64_t number : numbers) elements.push_back(Cell(number).as(element));
  return make_array(Type::array_of(element, kind), elements);
}

std::vector<Column> columns_of_heading(std::string_view heading) {
  std::vector<Column> columns;
  for (HeadedColumn& headed : read_heading(heading)) columns.push_back(std::move(headed.column));
  return columns;
}

std::vector<Batch> make_batches(std::string_view heading, const CellRows& rows) {
  const std::vector<HeadedColumn> columns = read_heading(heading);
  std::vector<Batch> batches;
  for (size_t done = 0; done < rows.size(); done += kBatchRows) {
    Batch batch{.size = std::min(kBatchRows, rows.size() - done)};
    size_t next = 0;
    for (const auto& [column, constant] : columns) {
      if (constant) {
        batch.columns.push_back(done == 0 ? Vector::constant(*constant, batch.size).flattened()
                                          : batches[0].columns[batch.columns.size()].slice(0, batch.size));
        continue;
      }
      Vector& values = batch.columns.emplace_back(column.type, batch.size);
      for (size_t row = 0; row < batch.size; ++row) values.set(row, rows[done + row].at(next).as(column.type));
      ++next;
    }
    TENON_CHECK(next == rows[done].size());
    batches.push_back(std::move(batch));
  }
  return batches;
}

std::shared_ptr<const connectors::MemoryTable> make_system_table(std::string_view heading, const CellRows& rows,
                                                                 connectors::Chunks chunks) {
  const auto memory = std::make_shared<MemoryAccount>("a system view");
  for (Batch& batch : make_batches(heading, rows)) chunks.emplace_back(std::move(batch), *memory);
  return std::make_shared<connectors::MemoryTable>(connectors::TableFacts{columns_of_heading(heading)},
                                                   std::move(chunks));
}

}  // namespace tenon::engine

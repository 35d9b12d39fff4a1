#include "connectors/trino/page.h"

#include <simdjson.h>

#include "connectors/remote/connection.h"
#include "connectors/trino/dialect.h"
#include "connectors/trino/errors.h"
#include "connectors/trino/values.h"
#include "core/parse.h"
#include "types/arrays/array.h"
#include "types/json/parser_room.h"

namespace tenon::connectors::trino {
namespace {

namespace ondemand = simdjson::ondemand;

std::string string_of(ondemand::value value) { return std::string(std::string_view(value.get_string())); }

// The members that are strings.
std::map<std::string, std::string> strings_of(ondemand::value object) {
  std::map<std::string, std::string> strings;
  for (ondemand::field field : object.get_object()) {
    const std::string key(std::string_view(field.unescaped_key()));
    if (field.value().type() == ondemand::json_type::string) strings[key] = string_of(field.value());
  }
  return strings;
}

size_t read_cell(ondemand::value cell, Vector& column, size_t row);

// Both an array and a row are a list of their parts.
size_t read_nested(ondemand::value cell, Vector& column, size_t row) {
  const Type& type = column.type();
  const std::span<const Type> types = type.children();
  const auto mismatch = [&] {
    return Error(SqlState::kProtocolViolation, "Trino sent a value that is no {}", type.name());
  };
  Packer parts;
  for (const ondemand::value part : cell.get_array()) {
    if (!type.is_array() && parts.size() == types.size()) throw mismatch();
    Vector value(types[type.is_array() ? 0 : parts.size()], 1);
    read_cell(part, value, 0);
    parts.add(value.item(0));
  }
  if (!type.is_array() && parts.size() < types.size()) throw mismatch();
  std::string stored;
  type.is_array() ? append_array(stored, types[0], parts) : parts.append_to(stored);
  column.set_item(row, stored);
  return stored.size();
}

// Says how many bytes it was.
size_t read_cell(ondemand::value cell, Vector& column, size_t row) {
  const ondemand::json_type kind = cell.type();
  if (kind == ondemand::json_type::null) {
    column.set_null(row);
    return 0;
  }
  if (!column.type().children().empty()) return read_nested(cell, column, row);
  const std::string_view text = kind == ondemand::json_type::string
                                    ? std::string_view(cell.get_string())
                                    : trim_blanks(std::string_view(simdjson::to_json_string(cell)));
  read_value(text, column, row);
  return text.size();
}

void read_data(ondemand::value data, const std::vector<Column>& wanted, std::deque<Batch>& batches) {
  size_t bytes = 0;
  for (ondemand::array cells : data.get_array()) {
    if (batches.empty() || batches.back().size == kBatchRows || bytes >= remote::kBatchTextBytes) {
      batches.emplace_back();
      for (const Column& column : wanted) batches.back().columns.emplace_back(column.type, kBatchRows);
      bytes = 0;
    }
    Batch& batch = batches.back();
    size_t count = 0;
    for (const ondemand::value cell : cells) {
      if (count < wanted.size()) bytes += read_cell(cell, batch.columns[count], batch.size);
      ++count;
    }
    // A query of no columns selects a constant.
    if (count != std::max<size_t>(wanted.size(), 1))
      throw Error(SqlState::kProtocolViolation, "Trino sent a row of {} values in place of {}", count, wanted.size());
    ++batch.size;
  }
  for (Batch& batch : batches) {
    for (Vector& column : batch.columns) column.truncate(batch.size);
  }
}

// The names of a row's fields do not matter.
bool can_be_read_as(const Type& own, const Type& type) {
  if (own.id == TypeId::kPlainNumeric || own.id == TypeId::kJsonb) return type.is_string();
  const bool is_alike = own.id == type.id || (own.is_integer() && type.is_integer()) ||
                        (own.is_string() && type.storage() == Storage::kText && type.id != TypeId::kBytea);
  return is_alike && own.scale == type.scale && std::ranges::equal(own.children(), type.children(), can_be_read_as);
}

// A table may have changed since it was described, and another release of Trino may give a decimal another scale.
void check_types(const std::vector<ResultColumn>& given, const std::vector<Column>& wanted) {
  for (size_t i = 0; i < std::min(given.size(), wanted.size()); ++i) {
    const Type type = wanted[i].type;
    if (!can_be_read_as(column_of(given[i].type).column.type, type)) {
      throw Error(SqlState::kDatatypeMismatch, "Trino gives column {} as {}, where {} was expected", i + 1,
                  given[i].type, type.name())
          .hint("Run the statement again, or after SET pushdown = off.");
    }
  }
}

Page read_document(ondemand::object document, const std::vector<Column>* wanted) {
  Page page;
  bool has_id = false;
  for (ondemand::field field : document) {
    const std::string_view key = field.unescaped_key();
    ondemand::value value = field.value();
    if (value.type() == ondemand::json_type::null) continue;
    if (key == "id") {
      has_id = true;
    } else if (key == "nextUri") {
      page.next_uri = string_of(value);
    } else if (key == "updateCount") {
      page.update_count = uint64_t{value.get_uint64()};
    } else if (key == "error") {
      auto error = strings_of(value);
      page.error = error_of(error["errorName"], error["message"]);
    } else if (key == "columns") {
      page.columns.emplace();
      for (const ondemand::value column : value.get_array()) {
        auto strings = strings_of(column);
        page.columns->push_back({strings["name"], strings["type"]});
      }
      if (wanted != nullptr) check_types(*page.columns, *wanted);
    } else if (key == "data" && wanted != nullptr) {
      read_data(value, *wanted, page.rows);
    }
  }
  if (!has_id) throw simdjson::simdjson_error(simdjson::NO_SUCH_FIELD);
  return page;
}

}  // namespace

Page read_page(std::string json, const std::vector<Column>* wanted) {
  json.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  try {
    ondemand::parser parser;
    make_room(parser, json.size());
    ondemand::document document = parser.iterate(json.data(), json.size(), json.capacity());
    return read_document(document.get_object(), wanted);
  } catch (const simdjson::simdjson_error& error) {
    throw Error(SqlState::kProtocolViolation, "the answer is not a page of Trino's results")
        .detail("{}", error.what())
        .hint("The option url must name Trino's coordinator.");
  }
}

}  // namespace tenon::connectors::trino

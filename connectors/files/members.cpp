#include "connectors/files/members.h"

#include "core/interrupts.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/statement_context.h"
#include "source/source_names.h"
#include "vector/cast.h"

namespace tenon::connectors::files {
namespace {

void check_exact_in_double(const Vector& integers) {
  constexpr int64_t kLargest = int64_t{1} << 53;
  for (const int64_t value : std::span(integers.data<int64_t>(), integers.size())) {
    if (value > kLargest || value < -kLargest) {
      throw Error(SqlState::kNumericValueOutOfRange, "{} would lose digits as a double", value);
    }
  }
}

Value from_name(const std::string& text, const Column& column, std::string_view shown) {
  const Vector bytes = Vector::constant(Value::text(text, TypeId::kBytea), 1);
  return to_united_type(to_united_type(bytes, {column.name, TypeId::kText}, shown), column, shown).value(0);
}

}  // namespace

std::shared_ptr<const FileTable> Members::open(size_t file, bool keeps_sample) const {
  Caller present = caller;
  const std::shared_ptr<const StatementContext> statement = StatementContext::current();
  present.cancellation = statement != nullptr ? statement->cancellation : Caller().cancellation;
  const FoundFile& found = list.files[file];
  std::shared_ptr<const FileTable> table = open_file(list, found, keeps_sample, present);
  // Elsewhere each read is checked against the stamp.
  if (!list.is_stream && list.base.system == local_files() && FileStamp::of(list.name_of(found).path) != found.stamp)
    throw_file_changed(found.shown);
  return table;
}

Value Members::constant_of(size_t file, const Column& column) const {
  const FoundFile& found = list.files[file];
  if (name_column && equal_ignoring_case(*name_column, column.name)) return from_name(found.shown, column, found.shown);
  for (const auto& [name, value] : list.partition_of(found)) {
    if (value && equal_ignoring_case(name, column.name)) return from_name(*value, column, found.shown);
  }
  return Value::null(column.type);
}

Part::Part(const Members& members, size_t file, std::shared_ptr<const FileTable> own, const std::vector<Column>& united)
    : shown(members.list.files[file].shown),
      table(std::move(own)),
      positions(match_columns(united, table->describe().columns)) {
  const TableFacts& facts = table->describe();
  std::vector<Column> to_retype;
  for (size_t i = 0; i < united.size(); ++i) {
    const std::optional<size_t> position = positions[i];
    constants.push_back(position ? Value::null(united[i].type) : members.constant_of(file, united[i]));
    if (position && facts.columns[*position].type != united[i].type &&
        (united[i].type.id == TypeId::kText || facts.traits[*position].is_untyped)) {
      to_retype.push_back({facts.columns[*position].name, united[i].type});
    }
  }
  if (auto retyped = to_retype.empty() ? nullptr : table->retyped(to_retype)) table = std::move(retyped);
}

Vector to_united_type(const Vector& values, const Column& united, std::string_view shown) {
  try {
    if (!united.nullable && values.nulls() != nullptr &&
        std::count(values.nulls(), values.nulls() + values.size(), 1) > 0) {
      throw Error(SqlState::kNotNullViolation, "a value is missing in a NOT NULL column");
    }
    if (values.type() == united.type) return values;
    if (values.type().id == TypeId::kBigint && united.type.id == TypeId::kDouble) check_exact_in_double(values);
    // Older writers of Parquet do not mark their texts as such.
    if (values.type().id == TypeId::kBytea && united.type.is_string()) {
      for (const Text& text : std::span(values.data<Text>(), values.size())) {
        if (find_invalid_utf8(text.view()) == std::string_view::npos) continue;
        throw Error(SqlState::kCharacterNotInRepertoire, "a value is not UTF-8 text");
      }
      return cast(values.retyped(TypeId::kText), united.type, {.is_explicit = false});
    }
    return cast(values, united.type, {.is_explicit = false});
  } catch (const Error& error) {
    throw Error(error.state(), "file \"{}\", column \"{}\": {}", shown, united.name, error.message())
        .hint("Give the column another type with the option types.");
  }
}

std::vector<std::optional<size_t>> match_columns(const std::vector<Column>& wanted, const std::vector<Column>& own) {
  const std::vector<std::string> wanted_names = column_names(wanted);
  const std::vector<std::string> own_names = column_names(own);
  std::vector<std::optional<size_t>> positions;
  for (const std::string& name : wanted_names) {
    count_work();
    const size_t place = positions.size();
    const bool is_in_place = place < own_names.size() && own_names[place] == name;
    const std::optional<size_t> found = is_in_place ? place : match_name(name, own_names);
    positions.push_back(is_in_place || (found && match_name(own_names[*found], wanted_names) == place) ? found
                                                                                                       : std::nullopt);
  }
  return positions;
}

std::vector<std::string> column_names(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace tenon::connectors::files

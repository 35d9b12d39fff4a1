#include "connectors/files/united_columns.h"

#include "formats/text/moments.h"
#include "formats/text/numbers.h"
#include "source/source_names.h"

namespace tenon::connectors::files {
namespace {

// The narrowest type that holds the values of both. kUnknown has none.
Type widest(Type a, Type b) {
  if (b.id < a.id) std::swap(a, b);
  if (a == b || a.id == TypeId::kUnknown) return b;
  if (a.is_integer() && b.is_integer()) return b;
  if (a.is_array() && b.is_array()) return Type::array_of(widest(a.element_type(), b.element_type()));
  if (a.is_number() && !a.is_float() && b.id == TypeId::kPlainNumeric) return b.id;
  if (a.is_number() && b.is_float()) return a.id == TypeId::kNumeric ? TypeId::kText : TypeId::kDouble;
  if (a.is_number() && b.id == TypeId::kNumeric) {
    if (a.is_integer()) a = Type::numeric(19, 0);
    const int scale = std::max(a.scale, b.scale);
    const int precision = std::max(a.precision - a.scale, b.precision - b.scale) + scale;
    return precision <= Type::kMaxPrecision ? Type::numeric(precision, scale) : TypeId::kPlainNumeric;
  }
  if (a.id == TypeId::kDate && b.id == TypeId::kTimestamp) return b;
  return TypeId::kText;
}

Type type_of_folder_value(const std::optional<std::string>& value) {
  if (!value) return {};
  if (text::read_integer(*value, true)) return TypeId::kBigint;
  const text::Moment moment = text::read_moment(*value, {});
  return value->find('-') == 4 && moment.either() && !moment.has_time ? TypeId::kDate : TypeId::kText;
}

}  // namespace

void UnitedColumns::add_file(size_t file, const FileTable& table) {
  const TableFacts& facts = table.describe();
  const std::vector<std::optional<size_t>> known = match_columns(facts.columns, columns_);
  for (size_t i = 0; i < facts.columns.size(); ++i) {
    if (!known[i]) {
      columns_.push_back({facts.columns[i].name, Type()});
      tallies_.push_back({.deciding_file = file});
    }
    const size_t place = known[i].value_or(columns_.size() - 1);
    Tally& tally = tallies_[place];
    const ColumnTraits& own = facts.traits[i];
    ++tally.files;
    tally.can_skip |= table.can_skip_by(i);
    tally.traits.is_inferred |= own.is_inferred;
    if (own.is_untyped) continue;
    const Type& type = facts.columns[i].type;
    const Type united = widest(columns_[place].type, type);
    if (united != columns_[place].type || (own.is_misordered && !tally.traits.is_misordered))
      tally.deciding_file = file;
    columns_[place].type = united;
    tally.has_value = true;
    tally.traits.is_misordered |= own.is_misordered;
    tally.traits.holds_codes |= own.holds_codes;
    tally.traits.may_hold_versions |= own.may_hold_versions;
    // Numbers that are read as text again are as they were written, which a cast may not read.
    tally.has_other_than_numbers |= !own.holds_only_numbers;
    (type.is_string() || type.id == TypeId::kBoolean ? tally.text_rows : tally.ordered_rows) += facts.estimated_rows;
  }
}

void UnitedColumns::add_folders(const Partition& partition) {
  const std::vector<std::string> names = partition.empty() ? std::vector<std::string>() : column_names(columns_);
  for (const auto& [name, value] : partition) {
    const std::optional<size_t> known = match_name(name, names);
    if (!known && std::ranges::count(columns_, name, &Column::name) > 0) continue;
    if (!known) {
      columns_.push_back({name, Type()});
      tallies_.emplace_back();
    }
    const size_t place = known.value_or(columns_.size() - 1);
    columns_[place].type = widest(columns_[place].type, type_of_folder_value(value));
    tallies_[place].has_value |= value.has_value();
  }
}

std::vector<Column> UnitedColumns::columns() const {
  std::vector<Column> columns = columns_;
  for (Column& column : columns) {
    if (column.type.id == TypeId::kUnknown) column.type = TypeId::kText;
  }
  return columns;
}

ColumnTraits UnitedColumns::traits(size_t column) const {
  const Tally& tally = tallies_[column];
  ColumnTraits traits = tally.traits;
  traits.is_untyped = !tally.has_value;
  if (columns_[column].type.id != TypeId::kText) return {traits.is_inferred, traits.is_untyped};
  traits.holds_only_numbers = tally.files > 0 && !tally.has_other_than_numbers;
  traits.is_misordered = !traits.holds_codes && (traits.is_misordered || tally.ordered_rows > tally.text_rows);
  return traits;
}

}  // namespace tenon::connectors::files

#include "formats/text/columns.h"

#include "source/source_names.h"

namespace tenon::connectors::text {
namespace {

bool has_no_value(const Sample& sample, uint32_t field) {
  std::string scratch;
  const Chunk& whole = *sample.pieces()[0];
  return sample.is_whole_file() && std::ranges::all_of(whole.rows(), [&](uint32_t record) {
           return whole.cell(record, field, scratch).text.empty();
         });
}

// A delimiter at the end of each line makes no column, and nor does a gap in a sheet, where no value is lost.
std::vector<ColumnFormat> own_columns(const RecordFile& source, const Sample& sample, bool keeps_trailing) {
  const Layout& layout = source.layout;
  std::vector<ColumnFormat> formats;
  std::vector<std::string> names;
  for (uint32_t field = 0; field < layout.width(); ++field) {
    const std::string& name = layout.headings[field].name;
    const FieldSurvey* known = source.surveyed.empty() ? nullptr : &source.surveyed[field];
    const bool is_gap = known != nullptr && source.is_grid && name.empty() &&
                        (known->last_value <= layout.data_start || has_no_value(sample, field));
    if (is_gap || (known != nullptr && known->is_unused)) continue;
    formats.push_back({.field = field});
    names.push_back(name.empty() ? fmt::format("column{}", formats.size()) : name);
  }
  make_names_unique(names);
  for (size_t i = 0; i < formats.size(); ++i) formats[i].column.name = std::move(names[i]);
  while (!keeps_trailing && formats.size() > 1 && layout.has_header && source.is_grid &&
         layout.headings[formats.back().field].name.empty() && has_no_value(sample, formats.back().field)) {
    formats.pop_back();
  }
  return formats;
}

// By name where the header has them all, and otherwise by the names that `header_names` gives, if it does.
std::vector<ColumnFormat> declared_columns(std::span<const ColumnFormat> own, bool has_header,
                                           const std::vector<Column>& declared,
                                           const std::vector<std::string>& header_names, const std::string& shown) {
  const std::vector<std::string> names = names_of(own);
  if (!has_header && declared.size() != names.size()) {
    throw Error(SqlState::kBadFileFormat, "{} has {} columns, but {} are declared", shown, names.size(),
                declared.size());
  }
  const bool are_all_named =
      std::ranges::all_of(declared, [&](const Column& column) { return match_name(column.name, names).has_value(); });
  const std::vector<std::string> wanted =
      are_all_named || header_names.empty() ? match_declared(declared, names) : header_names;
  std::vector<ColumnFormat> formats;
  for (const Column& column : declared) {
    const size_t place = formats.size();
    const size_t found = has_header ? find_column(wanted.empty() ? column.name : wanted[place], names, shown) : place;
    formats.push_back({.column = column, .field = own[found].field, .traits = {}});
  }
  return formats;
}

}  // namespace

std::vector<std::string> names_of(std::span<const ColumnFormat> formats) {
  std::vector<std::string> names;
  for (const ColumnFormat& format : formats) names.push_back(format.column.name);
  return names;
}

std::vector<ColumnFormat> list_columns(const RecordFile& source, const Sample& sample,
                                       const std::vector<Column>& declared, const TextOptions& options) {
  const std::string shown = fmt::format("file \"{}\"", source.name.shown);
  std::vector<ColumnFormat> formats = own_columns(source, sample, !declared.empty());
  if (!declared.empty())
    formats = declared_columns(formats, source.layout.has_header, declared, options.header_names, shown);
  const std::vector<std::string> names = names_of(formats);
  for (const Column& typed : options.types) {
    if (options.is_one_of_many && !match_name(typed.name, names)) continue;
    ColumnFormat& format = formats[find_column(typed.name, names, shown)];
    if (!format.traits.is_inferred)
      throw Error(SqlState::kDuplicateColumn, "the type of column \"{}\" is given more than once", typed.name);
    format.column.type = typed.type;
    format.traits.is_inferred = false;
  }
  return formats;
}

std::vector<std::string> match_declared(const std::vector<Column>& declared, const std::vector<std::string>& names) {
  std::vector<std::string> matched;
  bool is_in_place = declared.size() == names.size();
  for (size_t i = 0; i < declared.size(); ++i) {
    const std::optional<size_t> field = match_name(declared[i].name, names);
    if (field) matched.push_back(names[*field]);
    is_in_place &= field.value_or(i) == i;
  }
  if (matched.size() == declared.size()) return matched;
  return is_in_place ? names : std::vector<std::string>();
}

std::vector<Ordering> orderings_of(std::span<const SortKey> keys, const std::vector<std::string>& names,
                                   const std::string& shown) {
  Ordering ordering;
  for (const SortKey& key : keys) ordering.push_back({find_column(key.column, names, shown), key.descending});
  return ordering.empty() ? std::vector<Ordering>() : std::vector<Ordering>{std::move(ordering)};
}

}  // namespace tenon::connectors::text

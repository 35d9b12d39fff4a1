#include "connectors/rest/filters.h"

#include "source/source_names.h"
#include "vector/cast.h"

namespace tenon::connectors::rest {
namespace {

bool has_one_spelling(const Type& type) {
  using enum TypeId;
  return type.is_any_number() ||
         std::ranges::count(std::array{kBoolean, kText, kVarchar, kDate, kTimestamp, kTimestampTz, kUuid}, type.id) > 0;
}

// As JSON and ISO 8601 write it.
std::string spelt(const Value& value) {
  const TypeId type = value.type().id;
  std::string text = to_text(value);
  if (type == TypeId::kBoolean) return text.starts_with('t') ? "true" : "false";
  if (type != TypeId::kTimestamp && type != TypeId::kTimestampTz) return text;
  if (const size_t blank = text.find(' '); blank != std::string::npos) text[blank] = 'T';
  if (text.ends_with("+00")) text.replace(text.size() - 3, 3, "Z");
  return text;
}

}  // namespace

SentFilters::SentFilters(const Resource& resource, const std::vector<Column>& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  for (const Parameter& parameter : resource.endpoint.parameters) {
    const size_t column = find_column(parameter.column, names, resource.shown);
    if (!has_one_spelling(columns[column].type)) {
      throw not_supported(
          fmt::format("a parameter for column \"{}\", of type {},", names[column], columns[column].type.name()))
          .hint("Take it out of the option parameters of {}.", resource.shown);
    }
    mapped_.push_back({column, parameter});
  }
}

// A bound that includes its value also serves a filter that does not.
bool SentFilters::Mapped::takes(const Filter& filter) const {
  using enum Comparison;
  const Comparison wanted = filter.comparison == kIn && filter.values.size() == 1 ? kEqual : filter.comparison;
  const Comparison given = parameter.comparison;
  return filter.column == column && (wanted == given || (wanted == kLess && given == kLessEqual) ||
                                     (wanted == kGreater && given == kGreaterEqual));
}

bool SentFilters::can_send(const Filter& filter) const {
  return std::ranges::any_of(mapped_, [&](const Mapped& each) { return each.takes(filter); });
}

std::string SentFilters::added_to(std::string url, const std::vector<Filter>& filters) const {
  for (const Mapped& each : mapped_) {
    const auto filter = std::ranges::find_if(filters, [&](const Filter& given) { return each.takes(given); });
    if (filter != filters.end()) url = with_parameter(url, each.parameter.name, spelt(filter->operands()[0]));
  }
  return url;
}

}  // namespace tenon::connectors::rest

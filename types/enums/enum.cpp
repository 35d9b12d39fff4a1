#include "types/enums/enum.h"

#include <numeric>
#include <unordered_set>

#include "types/binary.h"

namespace tenon {
namespace {

constexpr size_t kMaxLabelBytes = 63;

Type checked_enum(TypeDetail detail) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& label : detail.names) {
    if (label.size() > kMaxLabelBytes) {
      throw Error(SqlState::kInvalidName, "invalid enum label \"{}\"", shown_text(label))
          .detail("Labels must be {} bytes or less.", kMaxLabelBytes);
    }
    if (!seen.insert(label).second) throw Error(SqlState::kDuplicateObject, "enum label \"{}\" already exists", label);
  }
  return {TypeId::kEnum, std::move(detail)};
}

// A value may come from a later version of the type, which another session has made.
uint32_t label_number(const Type& type, Stored value) {
  const auto number = load_stored<uint32_t>(value);
  if (number < type.detail().names.size()) return number;
  throw Error(SqlState::kObjectNotInPrerequisiteState, "enum {} was changed while it was in use", type.base_name());
}

void parse_enum(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  const std::optional<uint32_t> number = find_enum_label(type, text);
  if (!number) {
    throw Error(SqlState::kInvalidTextRepresentation, "invalid input value for enum {}: \"{}\"", type.base_name(),
                shown_text(text));
  }
  append_stored(out, *number);
}

void enum_to_binary(const Type& type, Stored value, std::string& out) {
  out += type.detail().names[label_number(type, value)];
}

void print_enum(const Type& type, Stored value, const TimeZone& /*zone*/, std::string& out) {
  enum_to_binary(type, value, out);
}

void enum_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  parse_enum(type, input.text(), {}, out);
}

void enum_key(const Type& type, Stored value, std::string& out) {
  if (!value.empty()) put_big_endian(out, type.detail().ranks[label_number(type, value)]);
}

// Two sources may each have an enum of one name, and number its labels differently.
Conversion enum_conversion(const Type& from, const Type& to) {
  if (from.id != to.id) return {};
  return {from.base_name() == to.base_name() ? CastContext::kImplicit : CastContext::kNever,
          [](const Type& given, Stored value, const Type& wanted, const CastOptions& options, std::string& out) {
            parse_enum(wanted, given.detail().names[label_number(given, value)], options, out);
          }};
}

}  // namespace

Type make_enum_type(const std::string& name, std::vector<std::string> labels) {
  const TypeOperations& text = Type(TypeId::kText).operations();
  TypeDetail detail{{}, std::move(labels), name, name, text.oid, text.array_oid};
  detail.ranks.resize(detail.names.size());
  std::iota(detail.ranks.begin(), detail.ranks.end(), 0);
  return checked_enum(std::move(detail));
}

Type with_enum_label(const Type& type, std::string label, size_t rank) {
  TypeDetail detail = type.detail();
  for (uint32_t& other : detail.ranks) other += other >= rank ? 1 : 0;
  detail.ranks.push_back(static_cast<uint32_t>(rank));
  detail.names.push_back(std::move(label));
  return checked_enum(std::move(detail));
}

Type with_enum_label_renamed(const Type& type, uint32_t number, std::string label) {
  TypeDetail detail = type.detail();
  detail.names[number] = std::move(label);
  return checked_enum(std::move(detail));
}

std::optional<uint32_t> find_enum_label(const Type& type, std::string_view label) {
  const std::vector<std::string>& labels = type.detail().names;
  const auto number = static_cast<uint32_t>(std::ranges::find(labels, label) - labels.begin());
  count_work(number + 1);
  return number < labels.size() ? std::optional(number) : std::nullopt;
}

std::vector<uint32_t> ordered_enum_labels(const Type& type) {
  const std::vector<uint32_t>& ranks = type.detail().ranks;
  std::vector<uint32_t> numbers(ranks.size());
  for (uint32_t number = 0; number < ranks.size(); ++number) numbers[ranks[number]] = number;
  return numbers;
}

extern constexpr TypeOperations kEnumType{
    "anyenum",      "anyenum",        "",       Storage::kText, 3500,           0, 4, 'P', parse_enum, print_enum,
    enum_to_binary, enum_from_binary, enum_key, nullptr,        enum_conversion};

}  // namespace tenon

#include "cache/type_record.h"

#include <set>

#include "cache/record.h"
#include "types/operations.h"

namespace tenon::cache {
namespace {

constexpr size_t kFieldsOfDetail = 11;
constexpr size_t kDeepestRecord = 101;

struct NoType {};

void require_in_record(bool holds) {
  if (!holds) throw NoType();
}

int32_t number_in_record(std::string_view field, int64_t least, int64_t most) {
  int64_t number = 0;
  require_in_record(parse_integer(field, number) == Parsed::kOk && number >= least && number <= most);
  return static_cast<int32_t>(number);
}

std::string record_of_detail(const TypeDetail& detail) {
  std::vector<std::string> children;
  for (const Type& child : detail.children) children.push_back(record_of_type(child));
  std::vector<std::string> ranks;
  for (const uint32_t rank : detail.ranks) ranks.push_back(std::to_string(rank));
  return make_record(
      {make_record(children), make_record(detail.names), detail.name, detail.internal_name, std::to_string(detail.oid),
       std::to_string(detail.array_oid), make_record(ranks), detail.collation.name, detail.collation.locale,
       std::to_string(int{detail.collation.is_deterministic}), std::to_string(int{detail.collation.is_explicit})});
}

Type read_type(std::string_view record, size_t depth);

Type read_detailed_type(TypeId id, std::string_view record, size_t depth) {
  const std::vector<std::string> fields = read_record(record);
  require_in_record(fields.size() == kFieldsOfDetail && depth < kDeepestRecord);
  TypeDetail detail{
      {},
      read_record(fields[1]),
      fields[2],
      fields[3],
      number_in_record(fields[4], 0, INT32_MAX),
      number_in_record(fields[5], 0, INT32_MAX),
      {fields[7], fields[8], number_in_record(fields[9], 0, 1) == 1, number_in_record(fields[10], 0, 1) == 1}};
  for (const std::string& child : read_record(fields[0])) detail.children.push_back(read_type(child, depth + 1));
  for (const std::string& rank : read_record(fields[6]))
    detail.ranks.push_back(number_in_record(rank, 0, std::ssize(detail.names) - 1));
  if (Type(id).is_array()) {
    require_in_record(detail.children.size() == 1);
    return Type::array_of(detail.children[0], id);
  }
  if (id == TypeId::kCollatedText) {
    require_in_record(detail.children.size() == 1 && detail.children[0].is_string());
    return {id, std::move(detail)};
  }
  const size_t distinct_ranks = std::set(detail.ranks.begin(), detail.ranks.end()).size();
  require_in_record(id != TypeId::kEnum ||
                    (detail.ranks.size() == detail.names.size() && distinct_ranks == detail.names.size()));
  require_in_record(detail.children.size() == (id == TypeId::kRow ? detail.names.size() : 0));
  return {id, std::move(detail)};
}

Type read_type(std::string_view record, size_t depth) {
  count_work(record.size());
  require_in_record(find_invalid_utf8(record) == std::string_view::npos);
  const std::vector<std::string> fields = read_record(record);
  require_in_record(fields.size() == kFieldsOfType);
  std::string_view head = fields[0];
  const auto id = static_cast<TypeId>(number_in_record(take_while(head, is_digit), 0, std::ssize(kTypeTable) - 1));
  const bool has_detail = take_char(head, ' ');
  require_in_record(has_detail ||
                    !(Type(id).is_array() || id == TypeId::kRow || id == TypeId::kEnum || id == TypeId::kCollatedText));
  Type type = has_detail ? read_detailed_type(id, head, depth) : id;
  type.precision =
      static_cast<uint8_t>(number_in_record(fields[1], id == TypeId::kNumeric ? 1 : 0, Type::kMaxPrecision));
  type.scale = static_cast<uint8_t>(number_in_record(fields[2], 0, Type::kMaxPrecision));
  type.length = number_in_record(fields[3], 0, INT32_MAX);
  return type;
}

}  // namespace

std::string record_of_type(const Type& type) {
  std::string head = std::to_string(static_cast<int>(type.id));
  if (type.detail().depth > 0) head += " " + record_of_detail(type.detail());
  return make_record({head, std::to_string(type.precision), std::to_string(type.scale), std::to_string(type.length)});
}

std::optional<Type> type_in_record(std::string_view record) {
  try {
    return read_type(record, 0);
  } catch (const NoType&) {
    return std::nullopt;
  }
}

}  // namespace tenon::cache

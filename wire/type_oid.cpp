#include "wire/type_oid.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tenon::wire {
namespace {

// PostgreSQL adds the size of a value's length word to each modifier.
constexpr int32_t kModifierBias = 4;

struct Entry {
  TypeId id;
  int32_t oid;
  int16_t size;
};

constexpr std::array<Entry, 18> kEntries{{
    {TypeId::kUnknown, 705, -2},
    {TypeId::kBoolean, 16, 1},
    {TypeId::kSmallint, 21, 2},
    {TypeId::kInteger, 23, 4},
    {TypeId::kBigint, 20, 8},
    {TypeId::kNumeric, 1700, -1},
    {TypeId::kReal, 700, 4},
    {TypeId::kDouble, 701, 8},
    {TypeId::kText, 25, -1},
    {TypeId::kVarchar, 1043, -1},
    {TypeId::kChar, 1042, -1},
    {TypeId::kBytea, 17, -1},
    {TypeId::kDate, 1082, 4},
    {TypeId::kTime, 1083, 8},
    {TypeId::kTimestamp, 1114, 8},
    {TypeId::kTimestampTz, 1184, 8},
    {TypeId::kInterval, 1186, 16},
    {TypeId::kUuid, 2950, 16},
}};

}  // namespace

PostgresType to_postgres(const Type& type) {
  const auto* entry = std::find_if(kEntries.begin(), kEntries.end(), [&](const Entry& e) { return e.id == type.id; });
  TENON_CHECK(entry != kEntries.end());
  const int32_t modifier = type.id == TypeId::kNumeric ? (type.precision << 16) | type.scale : type.length;
  return {entry->oid, entry->size, modifier > 0 ? modifier + kModifierBias : -1};
}

Type from_postgres(int32_t oid, int32_t modifier) {
  if (oid == 0) return TypeId::kUnknown;
  const auto* entry = std::find_if(kEntries.begin(), kEntries.end(), [&](const Entry& e) { return e.oid == oid; });
  if (entry == kEntries.end()) throw not_supported(fmt::format("the type with OID {}", oid));
  const int32_t given = modifier > kModifierBias ? modifier - kModifierBias : 0;
  if (entry->id == TypeId::kNumeric) {
    return *type_from_name("numeric", given == 0 ? std::vector<int>{} : std::vector<int>{given >> 16, given & 0xffff});
  }
  return entry->id == TypeId::kVarchar || entry->id == TypeId::kChar ? Type::sized(entry->id, given) : entry->id;
}

}  // namespace tenon::wire

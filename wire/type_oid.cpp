#include "wire/type_oid.h"

#include <algorithm>

#include "types/operations.h"

namespace tenon::wire {
namespace {

// PostgreSQL adds the size of a value's length word to each modifier.
constexpr int32_t kModifierBias = 4;

std::vector<KnownType> list_known_types() {
  std::vector<KnownType> known;
  for (size_t id = 0; id < kTypeTable.size(); ++id) {
    const TypeOperations& own = *kTypeTable[id];
    const Type type(static_cast<TypeId>(id));
    if (type.is_array() || own.oid == 0 || std::ranges::count(known, own.oid, &KnownType::oid) > 0) continue;
    known.push_back({own.internal_name, type, own.oid, own.array_oid, own.binary_size, own.category});
  }
  for (const std::string_view name : {"int2vector", "oidvector"}) {
    const Type type = *type_from_name(name);
    known.push_back({name, type, type.oid(), 0, -1, 'A'});
  }
  known.push_back({"name", TypeId::kText, 19, 1003, 64, 'S'});
  known.push_back({"char", TypeId::kText, 18, 1002, 1, 'Z'});
  return known;
}

std::optional<Type> find_type(int32_t oid, int32_t modifier) {
  const std::span<const KnownType> known = known_types();
  const auto entry =
      std::ranges::find_if(known, [&](const KnownType& each) { return each.oid == oid || each.array_oid == oid; });
  if (entry == known.end()) return std::nullopt;
  if (entry->array_oid == oid) return Type::array_of(*find_type(entry->oid, modifier));
  const TypeId id = entry->type.id;
  const int32_t given = modifier > kModifierBias ? modifier - kModifierBias : 0;
  if (id == TypeId::kNumeric) {
    const auto [precision, scale] = numeric_bounds(Type::sized(TypeId::kPlainNumeric, given));
    return type_from_name("numeric", given == 0 ? std::vector<int>{} : std::vector<int>{precision, scale});
  }
  return id == TypeId::kVarchar || id == TypeId::kChar ? Type::sized(id, given) : entry->type;
}

}  // namespace

std::span<const KnownType> known_types() {
  [[clang::no_destroy]] static const std::vector<KnownType> kKnown = list_known_types();
  return kKnown;
}

PostgresType to_postgres(const Type& type) {
  if (type.id == TypeId::kArray) return {type.oid(), -1, to_postgres(type.element_type()).modifier};
  if (type.id == TypeId::kEnum && type.oid() < kFirstDeclaredOid) return to_postgres(TypeId::kText);
  if (type.id == TypeId::kCollatedText) return to_postgres(type.uncollated());
  if (type.operations().spelled != nullptr) return {type.oid(), type.operations().binary_size, type.length - 1};
  const int32_t modifier = type.id == TypeId::kNumeric ? (type.precision << 16) | type.scale : type.length;
  return {type.oid(), type.operations().binary_size, modifier > 0 ? modifier + kModifierBias : -1};
}

Type from_postgres(int32_t oid, int32_t modifier) {
  if (oid == 0 || oid >= kFirstDeclaredOid) return TypeId::kUnknown;
  if (std::optional<Type> type = find_type(oid, modifier)) return *std::move(type);
  throw not_supported(fmt::format("the type with OID {}", oid));
}

Type basic_type_of(int32_t oid, int32_t modifier) {
  const Type type = oid == 0 ? TypeId::kUnknown : find_type(oid, modifier).value_or(TypeId::kText);
  return type.is_numeric() ? type : type.basic_type();
}

}  // namespace tenon::wire

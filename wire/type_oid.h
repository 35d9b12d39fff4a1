// Tenon's types as PostgreSQL's clients know them.
#pragma once

#include <span>

#include "types/type.h"

namespace tenon::wire {

// The enums and composite types of the catalog have OIDs from here on.
inline constexpr int32_t kFirstDeclaredOid = 1 << 30;

struct PostgresType {
  int32_t oid;
  int16_t size;      // of PostgreSQL's own form; -1 where it varies
  int32_t modifier;  // -1 for none
};

// A row of pg_type that is no array's.
struct KnownType {
  std::string_view name;
  Type type;
  int32_t oid;
  int32_t array_oid;  // 0 where Tenon has no such array
  int16_t size;
  char category;
};

[[nodiscard]] std::span<const KnownType> known_types();
[[nodiscard]] PostgresType to_postgres(const Type& type);
// OID 0, "unspecified", is kUnknown, and so is a declared type, which its place in the statement then tells.
// Throws 0A000 for a type that Tenon lacks.
[[nodiscard]] Type from_postgres(int32_t oid, int32_t modifier = -1);
// What a client that has only the basic types takes it for. A plain numeric stays one.
[[nodiscard]] Type basic_type_of(int32_t oid, int32_t modifier = -1);

}  // namespace tenon::wire

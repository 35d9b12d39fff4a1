// The values of regclass and its kin. Each holds its OID, big-endian so that values sort by it, and then its name, so
// that it can be printed without the catalog.
#pragma once

#include <cstdint>
#include <string>

namespace tenon {

using Oid = uint32_t;

[[nodiscard]] inline std::string make_object_name(Oid oid, std::string_view name) {
  std::string stored;
  for (int shift = 24; shift >= 0; shift -= 8) stored += static_cast<char>(oid >> shift);
  return stored.append(name);
}

[[nodiscard]] inline Oid oid_of_object(std::string_view stored) {
  Oid oid = 0;
  for (const char byte : stored.substr(0, sizeof(Oid))) oid = oid << 8 | static_cast<uint8_t>(byte);
  return oid;
}

[[nodiscard]] inline std::string_view name_of_object(std::string_view stored) { return stored.substr(sizeof(Oid)); }

}  // namespace tenon

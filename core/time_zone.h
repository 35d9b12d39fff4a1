#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace tenon {

// Converts between UTC and a zone's wall clock; both are microseconds since 1970-01-01. Cheap to copy.
class TimeZone {
 public:
  TimeZone() = default;  // UTC
  // An IANA name in any letter case, or an offset as SET timezone takes it. Throws 22023 for an unknown one.
  static TimeZone named(std::string_view name);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] int64_t to_local(int64_t utc) const;
  // A skipped or repeated wall-clock time resolves as in PostgreSQL.
  [[nodiscard]] int64_t to_utc(int64_t local) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace tenon

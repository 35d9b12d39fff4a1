// What the value of a partition's field tells of the column that it was computed from.
#pragma once

#include "connectors/iceberg/avro.h"
#include "connectors/lake/snapshot.h"

namespace tenon::connectors::iceberg {

class Transform {
 public:
  explicit Transform(std::string_view name);

  [[nodiscard]] bool is_void() const { return kind_ == Kind::kVoid; }
  // `field` is the column's position, and `type` its type. A transform that is not known tells nothing, as the format
  // asks.
  void describe(avro::Datum value, size_t field, const Type& type, lake::Partition& partition) const;

 private:
  enum class Kind : uint8_t { kUnknown, kVoid, kIdentity, kBucket, kTruncate, kYear, kMonth, kDay, kHour };

  [[nodiscard]] ValueRange truncated_range(const Value& value) const;
  [[nodiscard]] ValueRange time_range(int64_t value, const Type& type) const;

  Kind kind_ = Kind::kUnknown;
  int64_t argument_ = 0;
};

}  // namespace tenon::connectors::iceberg

// What the actions protocol and metaData say, and the values that a file's action gives to the columns.
#pragma once

#include "connectors/lake/json.h"
#include "connectors/lake/snapshot.h"

namespace tenon::connectors::delta {

class Schema {
 public:
  // Throws 0A000 for a protocol, a feature or a type that is not known. It gives the snapshot its fields.
  Schema(lake::Json protocol, lake::Json metadata, lake::Snapshot& snapshot);

  [[nodiscard]] lake::Partition partition_of(lake::Json values) const;
  [[nodiscard]] lake::PackedRanges ranges_of(lake::Json statistics, std::optional<uint64_t> rows) const;

 private:
  const std::vector<lake::Field>& fields_;
  std::vector<size_t> partition_fields_;
  std::map<std::string, size_t, std::less<>> leaves_;  // by their physical names
  std::vector<bool> has_usable_bounds_;
};

}  // namespace tenon::connectors::delta

// What a table's metadata file says of one snapshot.
#pragma once

#include "connectors/iceberg/transform.h"
#include "connectors/lake/json.h"

namespace tenon::connectors::iceberg {

struct PartitionField {
  int64_t source_id = 0;
  std::optional<int64_t> id;
  Transform transform;
};

// The JSON outlives it.
class Metadata {
 public:
  // Of the current snapshot, unless one is wanted. Throws 0A000 for a version of the format that is not known.
  Metadata(lake::Json root, std::optional<int64_t> wanted);

  int64_t format_version = 0;
  std::string location;
  // Nothing in a table that has never had rows. It is text because some writers' ids are past the range of a long.
  std::optional<std::string> snapshot_id;
  // Version 1 may name the manifests in place of their list.
  std::string manifest_list;
  std::vector<std::string> manifests;
  bool has_files = false;  // by the snapshot's summary
  std::map<int64_t, std::vector<PartitionField>> specs;
  std::vector<lake::Field> fields;

  [[nodiscard]] bool maps_names() const { return !name_mapping_.empty(); }
  // As the last schema that has it gives it.
  [[nodiscard]] std::optional<lake::Field> find_dropped_column(int64_t id) const;

 private:
  [[nodiscard]] lake::Json names() const { return lake::Json::trusted(name_mapping_); }
  [[nodiscard]] lake::Json find_snapshot(lake::Json root, bool is_wanted) const;
  [[nodiscard]] lake::Json find_schema(lake::Json root, lake::Json id) const;
  void read_specs(lake::Json root);

  std::vector<lake::Json> schemas_;
  std::string name_mapping_;
};

}  // namespace tenon::connectors::iceberg

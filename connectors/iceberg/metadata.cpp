#include "connectors/iceberg/metadata.h"

#include "connectors/iceberg/schema.h"
#include "connectors/lake/faults.h"

namespace tenon::connectors::iceberg {

using lake::Json;

Metadata::Metadata(Json root, std::optional<int64_t> wanted)
    : format_version(root.required("format-version").integer()) {
  if (format_version != 1 && format_version != 2)
    throw not_supported(fmt::format("Iceberg's format version {}", format_version));
  location = root.required("location").string();
  if (const Json mapping = root["properties"]["schema.name-mapping.default"]) {
    const std::string text = mapping.string();
    name_mapping_ = Json::parse(text).text();
  }
  if (const Json current = root["current-snapshot-id"]; current && current.scalar() != "-1")
    snapshot_id = current.scalar();
  if (wanted) snapshot_id = std::to_string(*wanted);
  const Json snapshot = find_snapshot(root, wanted.has_value());
  if (snapshot && (format_version > 1 || snapshot["manifest-list"])) {
    manifest_list = snapshot.required("manifest-list").string();
    if (manifest_list.empty()) throw lake::damaged("a snapshot's list of manifests has no name");
  } else if (snapshot) {
    for (const Json path : snapshot.required("manifests").elements()) manifests.push_back(path.string());
  }
  const Json file_count = snapshot["summary"]["total-data-files"];
  has_files = file_count && file_count.scalar() != "0";
  schemas_ = root["schemas"].elements();
  // An earlier snapshot is read with the columns that it had.
  const Json own_schema = wanted ? snapshot["schema-id"] : Json();
  fields = read_fields(find_schema(root, own_schema ? own_schema : root["current-schema-id"]), names());
  read_specs(root);
}

Json Metadata::find_snapshot(Json root, bool is_wanted) const {
  if (!snapshot_id) return {};
  const std::vector<Json> snapshots = root["snapshots"].elements();
  for (const Json snapshot : snapshots) {
    if (snapshot.required("snapshot-id").scalar() == *snapshot_id) return snapshot;
  }
  if (!is_wanted) throw lake::damaged("its current snapshot {} is not among its snapshots", *snapshot_id);
  constexpr size_t kMostNamed = 5;
  std::string latest;
  for (const Json snapshot : std::span(snapshots).last(std::min(snapshots.size(), kMostNamed)))
    latest += fmt::format("{}{}", latest.empty() ? "" : ", ", snapshot["snapshot-id"].scalar());
  throw Error(SqlState::kInvalidParameterValue, "the table has no snapshot {}", *snapshot_id)
      .hint("{}", latest.empty() ? "It has none yet." : "The ids of its last snapshots are " + latest + ".");
}

Json Metadata::find_schema(Json root, Json id) const {
  if (!id || schemas_.empty()) return root.required("schema");
  for (const Json schema : schemas_) {
    if ((schema["schema-id"] ? schema["schema-id"].integer() : 0) == id.integer()) return schema;
  }
  throw lake::damaged("the schema {} is not among its schemas", id.integer());
}

void Metadata::read_specs(Json root) {
  const auto read_spec = [&](int64_t spec, Json members) {
    std::vector<PartitionField>& own = specs[spec];
    for (const Json member : members.elements()) {
      own.push_back({member.required("source-id").integer(), {}, Transform(member.required("transform").string())});
      if (const Json id = member["field-id"]) own.back().id = id.integer();
    }
  };
  for (const Json spec : root["partition-specs"].elements())
    read_spec(spec.required("spec-id").integer(), spec["fields"]);
  if (specs.empty()) read_spec(0, root["partition-spec"]);
}

std::optional<lake::Field> Metadata::find_dropped_column(int64_t id) const {
  for (auto schema = schemas_.rbegin(); schema != schemas_.rend(); ++schema) {
    if (std::optional<lake::Field> field = read_column(*schema, id, names())) return field;
  }
  return std::nullopt;
}

}  // namespace tenon::connectors::iceberg

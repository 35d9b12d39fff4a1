// The numbers beside the fields' names are their ids in the format's specification.
#include "connectors/iceberg/manifests.h"

#include <cmath>

#include "connectors/iceberg/delete_files.h"
#include "connectors/iceberg/values.h"
#include "connectors/lake/faults.h"
#include "core/names.h"
#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::iceberg {
namespace {

using avro::Datum;
using avro::Record;

// What its list says of a manifest.
struct Manifest {
  uint64_t bytes = 0;
  std::optional<int64_t> spec;
  int64_t sequence = 0;
  std::optional<uint64_t> live_files;
};

bool is_nan_bound(const Value& value) {
  return value.type().is_float() &&
         std::isnan(value.type().id == TypeId::kReal ? value.get<float>() : value.get<double>());
}

// The same for values that are the same, though one was written before its type was promoted.
void append_partition_key(Datum value, std::string& key) {
  std::string bytes;
  if (value.kind() == avro::Kind::kLong) {
    bytes = std::to_string(value.integer());
  } else if (value.kind() == avro::Kind::kFloat || value.kind() == avro::Kind::kDouble) {
    bytes = fmt::format("{}", value_from_avro(value, TypeId::kDouble).get<double>());
  } else if (value) {
    bytes = value.bytes();
    // A wider decimal has more bytes of its sign. Other fixed values have one length, and so stay distinct.
    while (value.kind() == avro::Kind::kFixed && bytes.size() > 1 &&
           bytes[0] == ((bytes[1] & 0x80) != 0 ? '\xFF' : '\0'))
      bytes.erase(0, 1);
  }
  key += value ? fmt::format(",{}:{}", bytes.size(), bytes) : ",";
}

class ManifestReader {
 public:
  ManifestReader(const Metadata& metadata, lake::Paths paths) : metadata_(metadata), snapshot_(std::move(paths)) {
    snapshot_.fields = metadata.fields;
    snapshot_.columns = metadata.fields.size();
    snapshot_.matching = metadata.maps_names() ? lake::Matching::kIdsElseNames : lake::Matching::kIds;
    for (size_t i = 0; i < snapshot_.columns; ++i) {
      if (metadata.fields[i].kind == lake::Field::Kind::kLeaf) leaves_.emplace(*metadata.fields[i].id, i);
    }
    ranges_.resize(snapshot_.columns);
  }

  [[nodiscard]] lake::Snapshot run() {
    for (const std::string& path : metadata_.manifests) {
      names_.push_back(snapshot_.paths.file(path));
      manifests_.emplace_back();
    }
    if (!metadata_.manifest_list.empty()) read_list(snapshot_.paths.file(metadata_.manifest_list));
    read_whole_files(names_, [&](size_t i, const std::string& bytes) {
      lake::naming("Iceberg manifest", names_[i].shown, [&] { read_manifest(manifests_[i], bytes); });
    });
    if (!snapshot_.knows_deleted_rows) snapshot_.deletes = std::move(deletes_);
    snapshot_.findings = {{"format", fmt::format("Iceberg {}", metadata_.format_version), {}, "the metadata says so"}};
    if (metadata_.snapshot_id)
      snapshot_.findings.push_back({"version", *metadata_.snapshot_id, {}, "the metadata has the snapshot"});
    return std::move(snapshot_);
  }

 private:
  void read_list(const FileName& name) {
    const std::string bytes = lake::read_whole_file(name);
    lake::naming("Iceberg manifest list", name.shown, [&] {
      avro::Container(bytes).for_each([&](const Record& entry) {
        Manifest manifest{entry.required(501, "manifest_length").count(),
                          entry.required(502, "partition_spec_id").integer()};
        if (const Datum sequence = entry.find(515, "sequence_number")) manifest.sequence = sequence.integer();
        const Datum added = entry.find(504, "added_files_count");
        const Datum existing = entry.find(505, "existing_files_count");
        if (added && existing) manifest.live_files = added.count() + existing.count();
        names_.push_back(snapshot_.paths.file(entry.required(500, "manifest_path").bytes(), manifest.bytes));
        manifests_.push_back(manifest);
      });
      if (manifests_.empty() && metadata_.has_files) throw lake::damaged("it is empty, though its snapshot has files");
    });
  }

  void read_manifest(Manifest manifest, std::string_view bytes) {
    constexpr int64_t kDeleted = 2;
    const avro::Container entries(bytes);
    if (int64_t spec = 0; !manifest.spec)
      manifest.spec = parse_integer(entries.property("partition-spec-id"), spec) == Parsed::kOk ? spec : 0;
    if (!metadata_.specs.contains(*manifest.spec))
      throw lake::damaged("its partition spec {} is not among the table's", *manifest.spec);
    uint64_t live_files = 0;
    entries.for_each([&](const Record& entry) {
      const int64_t status = entry.required(0, "status").integer();
      if (status < 0 || status > kDeleted) throw lake::damaged("an entry has the status {}", status);
      if (status == kDeleted) return;
      const Datum sequence = entry.find(3, "sequence_number");
      add_entry(Record(entry.required(2, "data_file")), *manifest.spec,
                sequence ? sequence.integer() : manifest.sequence);
      ++live_files;
    });
    // An Avro file that is cut between two blocks looks whole.
    if (manifest.live_files ? live_files < *manifest.live_files : bytes.size() < manifest.bytes)
      throw lake::damaged("it is shorter than its list says");
  }

  void add_entry(const Record& file, int64_t spec, int64_t sequence) {
    enum Content : uint8_t { kData, kPositions, kKeys };
    const Datum stated = file.find(134, "content");
    const int64_t content = stated ? stated.integer() : kData;
    const std::string_view format = file.required(101, "file_format").bytes();
    if (ascii_lower(format) != "parquet")
      throw not_supported(
          fmt::format("a {} file in the format {}", content == kData ? "data" : "delete", excerpt(format)));
    std::string path(file.required(100, "file_path").bytes());
    const uint64_t bytes = file.required(104, "file_size_in_bytes").count();
    const int64_t rows = file.required(103, "record_count").integer();
    // BigQuery gives null for the partition of a table that has none.
    const Datum values = file.find(102, "partition");
    const std::shared_ptr<const lake::Partition> partition = partition_of(values ? Record(values) : Record(), spec);
    if (content == kData) {
      deletes_->add_data_file(sequence);
      // Tables that were imported from Hive have -1 where the rows were not counted.
      return snapshot_.add({std::move(path), bytes, rows < 0 ? std::nullopt : std::optional<uint64_t>(rows), partition,
                            snapshot_.has_room_for_ranges() ? ranges_of(file) : lake::PackedRanges()});
    }
    snapshot_.paths.check(path);
    snapshot_.knows_deleted_rows = false;
    snapshot_.deleted_rows += static_cast<double>(rows);
    snapshot_.byte_size += sizeof(DeleteFile) + path.size();
    DeleteFile deletes{std::move(path), bytes, static_cast<uint64_t>(rows), sequence};
    if (content == kPositions) {
      deletes.named_paths = named_paths(file);
      return deletes_->add_positions(std::move(deletes), partition.get());
    }
    if (content != kKeys) throw not_supported(fmt::format("a file with the content {}", content));
    const bool is_global =
        std::ranges::all_of(metadata_.specs.at(spec), &Transform::is_void, &PartitionField::transform);
    deletes_->add_keys(std::move(deletes), is_global ? nullptr : partition.get(), compared_fields(file));
  }

  // Files have the same Partition just if the format takes them to be in the same one.
  [[nodiscard]] std::shared_ptr<const lake::Partition> partition_of(const Record& values, int64_t spec) {
    std::string key = std::to_string(spec);
    for (size_t i = 0; i < values.size(); ++i) append_partition_key(values.at(i), key);
    std::shared_ptr<const lake::Partition>& known = partitions_[key];
    if (known) return known;
    const std::vector<PartitionField>& fields = metadata_.specs.at(spec);
    if (values.size() != fields.size()) throw lake::damaged("a partition's fields are not those of its spec");
    lake::Partition partition;
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto leaf = leaves_.find(fields[i].source_id);
      const std::optional<lake::Field> dropped =
          leaf == leaves_.end() ? metadata_.find_dropped_column(fields[i].source_id) : std::nullopt;
      if (leaf == leaves_.end() && (!dropped || dropped->kind != lake::Field::Kind::kLeaf)) continue;
      size_t own = i;
      for (size_t j = 0; j < values.size(); ++j) own = fields[i].id && values.id_at(j) == fields[i].id ? j : own;
      const size_t field = leaf != leaves_.end() ? leaf->second : add_dropped(*dropped);
      fields[i].transform.describe(values.at(own), field, snapshot_.fields[field].type, partition);
    }
    snapshot_.byte_size += sizeof(partition) + fields.size() * sizeof(ValueRange);
    return known = std::make_shared<lake::Partition>(std::move(partition));
  }

  [[nodiscard]] lake::PackedRanges ranges_of(const Record& file) {
    std::ranges::fill(ranges_, KnownRange());
    const auto for_each_leaf = [&](int64_t id, std::string_view name, const auto& visit) {
      file.find(id, name).for_each_pair([&](int64_t key, Datum value) {
        if (const auto leaf = leaves_.find(key); leaf != leaves_.end() && leaf->second < snapshot_.columns)
          visit(ranges_[leaf->second], snapshot_.fields[leaf->second].type, value);
      });
    };
    for_each_leaf(109, "value_counts",
                  [](KnownRange& known, const Type& /*type*/, Datum count) { known.values = count.integer(); });
    for_each_leaf(110, "null_value_counts", [](KnownRange& known, const Type& /*type*/, Datum count) {
      known.range.may_have_nulls = count.integer() != 0;
      known.range.may_have_values = count.integer() <= 0 || count.integer() != known.values;
    });
    for_each_leaf(125, "lower_bounds", [](KnownRange& known, const Type& type, Datum bound) {
      known.range.least = value_from_bytes(bound.bytes(), type);
    });
    for_each_leaf(128, "upper_bounds", [](KnownRange& known, const Type& type, Datum bound) {
      known.range.greatest = value_from_bytes(bound.bytes(), type);
    });
    lake::PackedRanges packed;
    for (size_t field = 0; field < ranges_.size(); ++field) {
      ValueRange& range = ranges_[field].range;
      // NaN spoils a float's bounds, and some writers order a UUID's as signed numbers.
      if (!range.least || !range.greatest
              ? snapshot_.fields[field].type.is_float()
              : is_nan_bound(*range.least) || is_nan_bound(*range.greatest) ||
                    comes_before(*range.greatest, *range.least) || range.least->type().id == TypeId::kUuid)
        range.least = range.greatest = std::nullopt;
      packed.add(field, range);
    }
    return packed;
  }

  [[nodiscard]] static ValueRange named_paths(const Record& file) {
    if (const Datum only = file.find(143, "referenced_data_file")) return ValueRange::of(Value::text(only.bytes()));
    const auto bound = [&](int64_t id, std::string_view name) {
      std::optional<Value> found;
      file.find(id, name).for_each_pair([&](int64_t key, Datum value) {
        if (key == kDeletedPathId) found = Value::text(value.bytes());
      });
      return found;
    };
    return {bound(125, "lower_bounds"), bound(128, "upper_bounds")};
  }

  // A column that has been dropped still counts in the deletes that were written before.
  size_t add_dropped(lake::Field field) {
    leaves_.emplace(*field.id, snapshot_.fields.size());
    snapshot_.fields.push_back(std::move(field));
    return snapshot_.fields.size() - 1;
  }

  [[nodiscard]] std::vector<size_t> compared_fields(const Record& file) {
    std::vector<size_t> fields;
    file.required(135, "equality_ids").for_each([&](Datum id) {
      if (const auto leaf = leaves_.find(id.integer()); leaf != leaves_.end()) return fields.push_back(leaf->second);
      std::optional<lake::Field> dropped = metadata_.find_dropped_column(id.integer());
      if (!dropped || dropped->kind != lake::Field::Kind::kLeaf)
        throw not_supported(fmt::format("an equality delete on the nested or unknown field {}", id.integer()));
      fields.push_back(add_dropped(*std::move(dropped)));
    });
    if (fields.empty()) throw lake::damaged("an equality delete names no column");
    return fields;
  }

  struct KnownRange {
    ValueRange range;
    std::optional<int64_t> values;
  };

  const Metadata& metadata_;
  lake::Snapshot snapshot_;
  std::unordered_map<int64_t, size_t> leaves_;  // among the snapshot's fields, by id
  std::vector<FileName> names_;
  std::vector<Manifest> manifests_;
  std::unordered_map<std::string, std::shared_ptr<const lake::Partition>> partitions_;
  std::vector<KnownRange> ranges_;  // of the current file, by column
  std::unique_ptr<DeleteFiles> deletes_ = std::make_unique<DeleteFiles>();
};

}  // namespace

lake::Snapshot read_manifests(const Metadata& metadata, lake::Paths paths) {
  return ManifestReader(metadata, std::move(paths)).run();
}

}  // namespace tenon::connectors::iceberg

// One version of a Delta or Iceberg table: its columns, its data files, and the rows that are deleted in them.
#pragma once

#include <deque>

#include "connectors/lake/deleted_keys.h"
#include "connectors/lake/field.h"
#include "connectors/lake/packed_ranges.h"
#include "connectors/lake/paths.h"
#include "connectors/lake/row_bitmap.h"

namespace tenon::connectors::lake {

// The files of one partition share it.
struct Partition {
  std::vector<std::pair<size_t, Value>> constants;  // by field; the files are not asked for these
  // What else the partition tells. Each gives false only if no row passes a filter on its field.
  std::vector<std::pair<size_t, std::function<bool(const Filter&)>>> tests;

  [[nodiscard]] const Value* constant_of(size_t field) const;
};

struct DataFile {
  std::string path;  // as the metadata has it
  uint64_t bytes = 0;
  std::optional<uint64_t> rows;  // with those that are deleted
  std::shared_ptr<const Partition> partition;
  PackedRanges ranges;
};

struct DeletedRows {
  struct ByKey {
    std::vector<size_t> fields;
    std::shared_ptr<const DeletedKeys> keys;
    int64_t sequence = 0;  // of the data file
  };

  RowBitmap positions;
  std::vector<ByKey> by_key;
};

struct Snapshot;

class Deletes {
 public:
  // Reads what is deleted in a data file that has so many rows. Thread-safe.
  using Find = std::function<DeletedRows(size_t file, uint64_t rows)>;

  virtual ~Deletes() = default;
  // For one scan. The result may keep what several data files need.
  [[nodiscard]] virtual Find start(const Snapshot& snapshot) const = 0;
};

struct Snapshot {
  explicit Snapshot(Paths given) : paths(std::move(given)) {}

  Paths paths;
  std::vector<Field> fields;  // the columns, and after them any dropped ones that deletes still name
  size_t columns = 0;
  Matching matching = Matching::kIds;
  std::deque<DataFile> files;
  std::unique_ptr<const Deletes> deletes;  // null if there are none
  double deleted_rows = 0;
  bool knows_deleted_rows = true;  // or that is an estimate
  std::vector<Finding> findings;
  size_t byte_size = 0;

  // Statistics only save time, so they may take only a share of the memory. Later files go without.
  [[nodiscard]] bool has_room_for_ranges() const;
  void add(DataFile file);
  [[nodiscard]] ValueRange range_of(const DataFile& file, size_t field) const;
};

}  // namespace tenon::connectors::lake

// A snapshot's position and equality deletes, and which data files each applies to.
#pragma once

#include <unordered_map>

#include "connectors/lake/snapshot.h"

namespace tenon::connectors::iceberg {

// The column of a position delete that names a data file.
inline constexpr int64_t kDeletedPathId = 2'147'483'546;

struct DeleteFile {
  std::string path;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  int64_t sequence = 0;
  ValueRange named_paths;  // of a position delete
};

class DeleteFiles final : public lake::Deletes {
 public:
  // In the order of the snapshot's files.
  void add_data_file(int64_t sequence) { sequences_.push_back(sequence); }
  void add_positions(DeleteFile file, const lake::Partition* partition);
  // Without a partition, it applies to all.
  void add_keys(DeleteFile file, const lake::Partition* partition, std::vector<size_t> fields);

  [[nodiscard]] Find start(const lake::Snapshot& snapshot) const override;

 private:
  class Loader;

  struct OfPartition {
    std::vector<DeleteFile> positions;
    std::map<std::vector<size_t>, std::vector<DeleteFile>> keys;  // by the fields that they compare
  };

  std::vector<int64_t> sequences_;
  std::unordered_map<const lake::Partition*, OfPartition> by_partition_;
  std::unordered_map<std::string, std::vector<DeleteFile>> by_data_file_;  // the position deletes that name only one
};

}  // namespace tenon::connectors::iceberg

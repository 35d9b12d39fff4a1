// Finds and reads the deletion vectors of a table's files.
#pragma once

#include "connectors/lake/json.h"
#include "connectors/lake/snapshot.h"

namespace tenon::connectors::delta {

struct DeletionVector {
  std::string path;  // empty where the log itself has the bitmap
  std::string bitmap;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t rows = 0;

  [[nodiscard]] static DeletionVector from(lake::Json descriptor);
  // With a file's path, it tells which action a later one replaces. Empty for no descriptor.
  [[nodiscard]] static std::string id_of(lake::Json descriptor);
};

class DeletionVectors final : public lake::Deletes {
 public:
  std::map<size_t, DeletionVector> by_file;

  [[nodiscard]] Find start(const lake::Snapshot& snapshot) const override;
};

}  // namespace tenon::connectors::delta

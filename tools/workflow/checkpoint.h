// A step's session tables and views as they were at one moment, so that a resumed step has the very same rows.
#pragma once

#include "engine/session_state.h"

namespace tenon::tools {

// A checkpoint is a text that describes the relations and names a file for each table's rows. The journal keeps it.
class CheckpointFiles {
 public:
  explicit CheckpointFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The rows are on disk when this returns. A table that has not changed keeps its file.
  [[nodiscard]] std::string save(engine::SessionState& session);
  void restore(const std::string& checkpoint, engine::SessionState& session);
  // Removes each file that none of these names.
  void keep_only(const std::vector<std::string>& checkpoints);

 private:
  [[nodiscard]] std::string file_of(connectors::SessionTable& table);

  std::filesystem::path folder_;
  std::map<std::string, std::weak_ptr<const connectors::Table>> saved_;  // each file's snapshot of its table
};

}  // namespace tenon::tools

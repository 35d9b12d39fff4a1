// A step's temporary relations as they were at one moment, so that a resumed step has the very same rows.
#pragma once

#include "engine/session_state.h"

namespace tenon::tools {

// Tells whether a commit has been made: it has stored this id beside that table or, without one, in the catalog.
struct ReceiptPlace {
  std::string id;
  std::optional<catalog::Relation> table;
};

// A checkpoint is a text that describes the relations and names a file for each table's rows. The journal keeps it.
class CheckpointFiles {
 public:
  explicit CheckpointFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The rows are on disk when this returns. A table that has not changed keeps its file. With a `receipt`, the
  // checkpoint holds only if that commit is made.
  [[nodiscard]] std::string save(engine::SessionState& session, const ReceiptPlace& receipt = {});
  void restore(const std::string& checkpoint, engine::SessionState& session);
  [[nodiscard]] static ReceiptPlace receipt_in(const std::string& checkpoint);
  // Removes each file that none of these names.
  void keep_only(const std::vector<std::string>& checkpoints);

 private:
  [[nodiscard]] std::string file_of(const catalog::Table& table,
                                    const std::shared_ptr<const catalog::TableState>& state);
  [[nodiscard]] catalog::TableState read_rows(const catalog::Relation& table, const std::string& file,
                                              const engine::SessionState& session) const;

  std::filesystem::path folder_;
  std::map<std::string, std::weak_ptr<const catalog::TableState>> saved_;  // what each file holds
};

}  // namespace tenon::tools

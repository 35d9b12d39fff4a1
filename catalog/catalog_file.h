// The catalog's stored form, a SQLite file. docs/catalog.md describes its tables.
#pragma once

#include <functional>
#include <span>

#include "catalog/snapshot.h"
#include "connectors/sqlite/database.h"
#include "io/file_stamp.h"
#include "io/protected_file.h"

namespace tenon::catalog {

// Stands for whichever file is at its path: one that is replaced is opened anew, and while it is missing or damaged,
// every call throws. For one thread at a time.
class CatalogFile {
 public:
  // Creates a missing or empty file. Throws for one that is no catalog, or is in a newer format.
  explicit CatalogFile(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }
  // Runs `work` as one transaction that keeps other writers out from its start.
  void write(const std::function<void()>& work);
  // Nothing if no other connection has committed since the last call.
  [[nodiscard]] std::optional<Contents> load_if_changed();
  // Within write(), where the file holds `before`.
  void save(const Contents& before, const Contents& after);
  // These two within write().
  void add_scores(std::span<Score> scores);
  void drop_scores(const std::string& scorecard);
  [[nodiscard]] std::vector<Score> load_scores();

 private:
  static constexpr int64_t kFirstVersion = 1;
  static constexpr int64_t kAccessVersion = 2;
  static constexpr int64_t kScorecardVersion = 3;
  static constexpr int64_t kPinVersion = 4;
  static constexpr int64_t kTypeVersion = kPinVersion;
  static constexpr int64_t kNewestVersion = kPinVersion;

  [[nodiscard]] int64_t version();
  // A file is raised only by what needs the newer tables, so until then an older Tenon can share it.
  void raise_to(int64_t wanted);
  void run_between(const std::string& begin, const std::string& end, const std::function<void()>& work);
  void follow_path();
  [[nodiscard]] bool is_blank();
  void check_format();
  [[nodiscard]] Contents load();
  [[nodiscard]] Access load_access();
  void save_access(const Access& before, const Access& after);
  void load_rules(Contents& contents);
  void save_rules(const Contents& before, const Contents& after);
  void load_types(Contents& contents);
  void save_types(const Contents& before, const Contents& after);
  void insert(const Server& server);
  void insert(const Relation& relation);
  template <typename... Parameters>
  void run(const std::string& sql, const Parameters&... parameters) {
    connectors::sqlite::Statement(database_, sql, parameters...).step();
  }

  ProtectedFile file_;
  connectors::sqlite::Database database_;
  std::filesystem::path directory_;
  std::optional<int64_t> loaded_version_;
  // Of the file as it was opened or last written. Nothing if it must be opened again.
  std::optional<FileStamp> stamp_;
  bool is_writing_ = false;
};

}  // namespace tenon::catalog

// The catalog's stored form, a SQLite file. docs/catalog.md describes its tables.
#pragma once

#include <functional>
#include <span>

#include "catalog/snapshot.h"
#include "connectors/sqlite/database.h"
#include "io/file_stamp.h"
#include "io/protected_file.h"

namespace tenon::catalog {

// Calls `visit` with each value of `map` that `other` lacks or has in another form.
template <typename Map, typename Visit>
void visit_differing(const Map& map, const Map& other, Visit visit) {
  for (const auto& [key, value] : map) {
    if (const auto found = other.find(key); found == other.end() || found->second != value) visit(value);
  }
}

// Stands for whichever file is at its path: one that is replaced is opened anew, and while it is missing or damaged,
// every call throws. For one thread at a time.
class CatalogFile {
 public:
  // Creates a missing or empty file. Throws for one that is no catalog, or is in a newer format.
  explicit CatalogFile(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }
  [[nodiscard]] const std::shared_ptr<const storage::Folder>& folder() const { return folder_; }
  // Opens the file again if another has taken its place. Returns folder().
  const std::shared_ptr<const storage::Folder>& follow_path();
  // Runs `work` as one transaction that keeps other writers out from its start.
  void write(const std::function<void()>& work);
  // Nothing if no other connection has committed since the last call. It shares with `known` what has not changed.
  [[nodiscard]] std::optional<Contents> load_if_changed(const Contents& known);
  // Call once that has been taken, or the next call gives it again.
  void note_loaded() { loaded_version_ = read_version_; }
  // These three within write(). The file holds `before`, and `after` is given its commit's number.
  void save(const Contents& before, Contents& after);
  void save_counter(const storage::Counter& counter);
  void add_receipt(const std::string& id);
  [[nodiscard]] bool has_receipt(const std::string& id);
  // The files that tables no longer have, each with the commit from which that is so.
  [[nodiscard]] std::map<std::string, uint64_t> retired_files();
  // To a new file, as one commit has left it.
  void copy_to(const std::filesystem::path& path);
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
  static constexpr int64_t kStoreVersion = 5;
  static constexpr int64_t kCheckOptionVersion = 6;
  static constexpr int64_t kPolicyVersion = 7;
  static constexpr int64_t kNewestVersion = kPolicyVersion;

  [[nodiscard]] int64_t version();
  // A file is raised only by what needs the newer tables, so until then an older Tenon can share it.
  void raise_to(int64_t wanted);
  void run_between(const std::string& begin, const std::string& end, const std::function<void()>& work);
  [[nodiscard]] bool is_blank();
  void check_format();
  [[nodiscard]] Error damaged() const;
  [[nodiscard]] Contents load(const Contents& known);
  [[nodiscard]] Contents load_definitions();
  // True if any has changed.
  bool save_definitions(const Contents& before, const Contents& after);
  void load_stored_relations(Contents& contents);
  void load_states(Contents& contents, const Contents& known);
  [[nodiscard]] storage::TableRows load_rows(const TableState& known, std::string_view table);
  void save_states(const Contents& before, const Contents& after);
  void save_rows(storage::TableId id, const storage::TableRows& before, const storage::TableRows& after,
                 uint64_t commit);
  void erase(const Relation& relation, const Contents& after);
  [[nodiscard]] Access load_access();
  void save_access(const Access& before, const Access& after);
  // All that kPolicyVersion has added to Access.
  void load_policies(Access& access);
  void save_policies(const Access& before, const Access& after);
  void load_comments(Contents& contents);
  void save_comments(const Contents& before, const Contents& after);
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
  std::shared_ptr<const storage::Folder> folder_;
  std::optional<int64_t> loaded_version_;
  int64_t read_version_ = 0;
  // Of the file as it was opened or last written. Nothing if it must be opened again.
  std::optional<FileStamp> stamp_;
  bool is_writing_ = false;
};

}  // namespace tenon::catalog

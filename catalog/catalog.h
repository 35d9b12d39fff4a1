// All definitions, and the lists of the stored tables' rows, in memory or in a file that several processes may share.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include <span>
#include "catalog/change.h"

namespace tenon::catalog {

class CatalogFile;

// Thread-safe.
class Catalog {
 public:
  // No file means a catalog in memory. A missing file is created.
  explicit Catalog(const std::optional<std::filesystem::path>& file = std::nullopt);
  // One in memory that starts with the definitions of `model`, but with no rows. Its paths start where those do.
  explicit Catalog(const Snapshot& model);
  ~Catalog();

  // The newest state, with what other processes have changed. Cheap.
  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot();
  // The same. While the pointer lives, no process removes a file of its tables.
  [[nodiscard]] std::shared_ptr<const Snapshot> pinned_snapshot();

  struct Commit {
    // These two are null where only counters have changed.
    std::shared_ptr<const Snapshot> base;
    std::shared_ptr<const Snapshot> own;
    std::vector<std::shared_ptr<const storage::Counter>> counters;
    std::string receipt;  // may be empty
  };
  // Does to the newest state what `own` has done to `base`, whole or not at all.
  void commit(const Commit& commit);
  [[nodiscard]] bool has_receipt(const std::string& id);
  // A new descriptor of the file on which the writers of its tables take their locks.
  [[nodiscard]] Descriptor open_locks();
  // Removes the files that no reader needs any more. `is_thorough` adds those that killed writers have left.
  void remove_old_files(bool is_thorough);
  // Copies the catalog and its tables, as one commit has left them, into a folder.
  void back_up(const std::filesystem::path& folder);
  // Applies all that `edit` does, or nothing if it throws. Other changes wait for it, so `edit` must not call this
  // Catalog: the Change answers every lookup. Returns the new state.
  std::shared_ptr<const Snapshot> change(const std::filesystem::path& working_directory,
                                         const std::function<void(Change&)>& edit);
  // Stores what the first reading of a relation has shown. Where the file cannot be written, only this process keeps
  // it.
  void amend(const Relation& known, const Relation& amended);

  // The history of scorecards is no part of a Snapshot, because it only grows.
  // `scores` are those of one run, and are given its number.
  void add_scores(std::span<Score> scores);
  void drop_scores(const std::string& scorecard);
  // By scorecard, run and rule.
  [[nodiscard]] std::vector<Score> scores();

 private:
  void refresh();
  std::shared_ptr<const Snapshot> write(const std::function<std::shared_ptr<Change>()>& make);
  void publish(std::shared_ptr<const Snapshot> newest);

  std::optional<std::filesystem::path> path_;
  std::mutex mutex_;
  // While this process holds the file's lock to write, newest_ is the newest, and readers need not wait for mutex_.
  std::atomic<bool> is_committing_ = false;
  std::mutex newest_mutex_;
  std::atomic<bool> may_have_retired_files_ = true;
  Descriptor locks_;  // of a catalog in memory
  std::unique_ptr<CatalogFile> file_;
  std::shared_ptr<const Snapshot> newest_;
  std::map<std::string, std::vector<Score>> scores_;  // of a catalog in memory
};

// Those of all its tables.
[[nodiscard]] std::set<std::string> files_of(const Contents& contents);

}  // namespace tenon::catalog

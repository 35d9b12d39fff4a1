// Schemas, servers, foreign tables and views, in memory or in a file that several processes may share.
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
  ~Catalog();

  // The newest state, with what other processes have changed. Cheap.
  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot();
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

  std::mutex mutex_;
  std::unique_ptr<CatalogFile> file_;
  std::shared_ptr<const Snapshot> newest_;
  std::map<std::string, std::vector<Score>> scores_;  // of a catalog in memory
};

}  // namespace tenon::catalog

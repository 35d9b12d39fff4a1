// Schemas, servers, foreign tables and views, in memory or in a file that several processes may share.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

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
  // Catalog: the Change answers every lookup.
  void change(const std::filesystem::path& working_directory, const std::function<void(Change&)>& edit);

 private:
  void refresh();

  std::mutex mutex_;
  std::unique_ptr<CatalogFile> file_;
  std::shared_ptr<const Snapshot> newest_;
};

}  // namespace tenon::catalog

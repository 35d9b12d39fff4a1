#pragma once

#include "catalog/catalog.h"
#include "core/memory_pool.h"
#include "core/settings.h"
#include "engine/activity.h"
#include "engine/recent_listings.h"
#include "engine/recent_tables.h"

namespace tenon::engine {

// What a process's sessions share. Thread-safe.
class Database {
 public:
  Database(const std::optional<std::filesystem::path>& file, const Settings& settings);

  // See Catalog's constructor from a model.
  Database(const catalog::Snapshot& model, const Settings& settings)
      : catalog_(model), initial_(settings), process_(settings) {}
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  [[nodiscard]] catalog::Catalog& catalog() { return catalog_; }
  [[nodiscard]] Activity& activity() { return activity_; }
  [[nodiscard]] RecentTables& recent_tables() { return recent_tables_; }
  [[nodiscard]] RecentListings& recent_listings() { return recent_listings_; }
  [[nodiscard]] const std::optional<std::filesystem::path>& catalog_file() const { return catalog_file_; }
  [[nodiscard]] const Settings& initial_settings() const { return initial_; }

  // The settings that belong to the process: memory_limit, threads and max_cache_disk.
  void set_process_settings(const Settings& settings);
  void copy_process_settings(Settings& settings);

  // Removes the files that killed writers of its tables have left. Only one call in a while does anything.
  void remove_leftovers();

  // Where all that a login's sessions hold is counted. A role may not fill the process's memory.
  [[nodiscard]] std::shared_ptr<MemoryPool> memory_of(const Login& login);

 private:
  catalog::Catalog catalog_;
  std::optional<std::filesystem::path> catalog_file_;
  const Settings initial_;
  Activity activity_;
  RecentTables recent_tables_;
  RecentListings recent_listings_;
  std::mutex mutex_;
  Settings process_;
  std::optional<std::chrono::steady_clock::time_point> last_removal_;
  std::map<std::optional<int64_t>, std::shared_ptr<MemoryPool>> pools_;  // by role
};

}  // namespace tenon::engine

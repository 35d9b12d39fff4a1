#include "engine/database.h"

#include <sys/resource.h>

#include "connectors/remote/server.h"
#include "engine/session.h"

namespace tenon::engine {
namespace {

// Cache files stay open, and the usual soft limit of 1,024 is there only for programs that call select().
void allow_many_open_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

Database::Database(const std::optional<std::filesystem::path>& file, const Settings& settings)
    : catalog_(file), initial_(settings), process_(settings) {
  if (file) catalog_file_ = absolute(*file);
  allow_many_open_files();
  MemoryBudget::set_limit(settings.memory_limit);
}

Database::~Database() {
  recent_tables_.forget();
  connectors::remote::close_idle_connections();
}

void Database::set_process_settings(const Settings& settings) {
  const std::scoped_lock lock(mutex_);
  process_ = settings;
  MemoryBudget::set_limit(settings.memory_limit);
}

void Database::copy_process_settings(Settings& settings) {
  const std::scoped_lock lock(mutex_);
  settings.memory_limit = process_.memory_limit;
  settings.threads = process_.threads;
  settings.max_cache_disk = process_.max_cache_disk;
}

void Database::remove_leftovers() {
  constexpr std::chrono::minutes kInterval{10};
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (last_removal_ && now < *last_removal_ + kInterval) return;
  last_removal_ = now;
  lock.unlock();
  catalog_.remove_old_files(true);
}

std::shared_ptr<MemoryPool> Database::memory_of(const Login& login) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<MemoryPool>& pool = pools_[login.role_id];
  const size_t limit = login.role_id ? MemoryPool::process().cache_limit() : MemoryPool::kNoLimit;
  if (!pool) pool = MemoryPool::make(MemoryPool::Level::kUser, nullptr, limit);
  return pool;
}

std::shared_ptr<Database> open_database(const std::optional<std::filesystem::path>& catalog, const Settings& settings) {
  return std::make_shared<Database>(catalog, settings);
}

}  // namespace tenon::engine

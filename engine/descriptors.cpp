#include "engine/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "connectors/memory_table.h"
#include "engine/results.h"
#include "engine/session_settings.h"
#include "plan/tree.h"

namespace tenon::engine {
namespace {

// A user who has fewer open is not the cause of a shortage.
constexpr size_t kFewScans = 8;

std::mutex open_scans_mutex;
std::map<int64_t, size_t> open_scans_by_role;

size_t count_source_scans(const plan::Plan& plan) {
  return std::ranges::count_if(scans_of(*plan.root), [](const plan::Node* node) {
    const connectors::Table* table = node->as<plan::Scan>()->table.get();
    const auto* stored = dynamic_cast<const storage::StoredTable*>(table);
    return stored != nullptr ? stored->has_files() : dynamic_cast<const connectors::MemoryTable*>(table) == nullptr;
  });
}

// A new descriptor is the lowest that is free, so at least as many are in use.
bool are_descriptors_short(size_t limit) {
  const int lowest_free = open("/", O_PATH | O_CLOEXEC);
  if (lowest_free >= 0) close(lowest_free);
  return lowest_free < 0 || static_cast<size_t>(lowest_free) >= limit / 3 * 2;
}

}  // namespace

size_t descriptor_limit() {
  rlimit files{};
  return getrlimit(RLIMIT_NOFILE, &files) == 0 ? files.rlim_cur : SIZE_MAX;
}

// It delegates so that the destructor gives the scans back if this throws.
DescriptorClaim::DescriptorClaim(const plan::Plan& plan, const SessionState& session) : DescriptorClaim() {
  const size_t scans = session.login.role_id ? count_source_scans(plan) : 0;
  if (scans == 0) return;
  role_ = *session.login.role_id;
  std::unique_lock lock(open_scans_mutex);
  const size_t held = open_scans_by_role[role_] += scans;
  scans_ = scans;
  lock.unlock();
  if (held <= kFewScans) return;
  const size_t limit = descriptor_limit();
  if ((held <= limit / 4 && !are_descriptors_short(limit)) || is_administrator(session)) return;
  throw Error(SqlState("53000"), "user \"{}\" has too many sources open", session.login.user)
      .detail("With this statement they would be {}. The service can open {} files.", held, limit)
      .hint("Close a cursor, or wait for another statement to end.");
}

DescriptorClaim::~DescriptorClaim() {
  if (scans_ == 0) return;
  const std::scoped_lock lock(open_scans_mutex);
  const auto held = open_scans_by_role.find(role_);
  if ((held->second -= scans_) == 0) open_scans_by_role.erase(held);
}

}  // namespace tenon::engine

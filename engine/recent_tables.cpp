#include "engine/recent_tables.h"

namespace tenon::engine {
namespace {

// A table asks its source under the Cancellation of the statement that opened it, so all is asked at once.
class RememberingTable final : public connectors::Table {
 public:
  explicit RememberingTable(std::shared_ptr<const Table> table) : table_(std::move(table)), links_(table_->links()) {
    identity = table_->identity;
  }

  [[nodiscard]] const connectors::TableFacts& describe() const override { return table_->describe(); }
  [[nodiscard]] Vector sample(size_t column) const override { return table_->sample(column); }
  [[nodiscard]] std::unique_ptr<connectors::Scan> scan(const connectors::ScanRequest& request,
                                                       MemoryAccount& memory) const override {
    return table_->scan(request, memory);
  }
  [[nodiscard]] connectors::Links links() const override { return links_; }

 private:
  std::shared_ptr<const Table> table_;
  connectors::Links links_;
};

}  // namespace

std::shared_ptr<const connectors::Table> RecentTables::open(std::string_view wrapper,
                                                            const connectors::TableDefinition& definition,
                                                            const Caller& caller) {
  // These are at hand, and can tell when they have changed.
  if (wrapper == connectors::kFilesWrapper || wrapper == "sqlite")
    return connectors::find_wrapper(wrapper).open(definition, caller);
  std::unique_lock lock(mutex_);
  for (auto [next, end] = tables_.equal_range(definition.name); next != end;) {
    const Entry& entry = next->second;
    if (entry.expiry > Clock::now() && entry.definition == definition) return entry.table;
    next = entry.expiry > Clock::now() ? std::next(next) : tables_.erase(next);
  }
  const auto failure = failures_.find({definition.server_name, definition.server_options});
  if (failure != failures_.end() && failure->second.second > Clock::now()) throw Error(failure->second.first);
  lock.unlock();
  try {
    auto table = std::make_shared<RememberingTable>(connectors::find_wrapper(wrapper).open(definition, caller));
    lock.lock();
    tables_.emplace(definition.name, Entry{definition, table, Clock::now() + kLifetime});
    return table;
  } catch (const Error& error) {
    lock.lock();
    if (error.state().code().starts_with("08"))
      failures_.insert_or_assign({definition.server_name, definition.server_options},
                                 std::pair(error, Clock::now() + kLifetime));
    throw;
  }
}

void RecentTables::forget() {
  const std::scoped_lock lock(mutex_);
  tables_.clear();
  failures_.clear();
}

}  // namespace tenon::engine

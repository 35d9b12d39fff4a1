#include "connectors/remembered_tables.h"

#include <mutex>
#include <utility>

#include "cache/record.h"
#include "cache/type_record.h"

namespace tenon::connectors {
namespace {

thread_local const RememberedTables* current = nullptr;

constexpr size_t kFieldsOfColumn = cache::kFieldsOfType + 2;
// An estimate would make a cache seem outdated whenever it moved. This one keeps the query from counting as small.
constexpr double kUnknownRows = 100'000;

std::vector<Column> read_columns(const std::vector<std::string>& fields) {
  std::vector<Column> columns;
  for (size_t i = 0; i + kFieldsOfColumn <= fields.size(); i += kFieldsOfColumn) {
    const auto first = fields.begin() + static_cast<ptrdiff_t>(i);
    const std::optional<Type> type =
        cache::type_in_record(cache::make_record({first + 1, first + kFieldsOfColumn - 1}));
    if (!type) {
      throw Error(SqlState::kObjectNotInPrerequisiteState, "a persistent Lookup has a type that this Tenon lacks")
          .hint("Upgrade Tenon, or give the Lookup another name.");
    }
    columns.push_back({*first, *type, first[kFieldsOfColumn - 1] == "1"});
  }
  return columns;
}

class RememberedTable final : public Table {
 public:
  RememberedTable(const std::vector<std::string>& fields, RememberedTables::Open open)
      : facts_{read_columns(cache::read_record(fields.at(1))), kUnknownRows}, open_(std::move(open)) {
    identity = fields[0];
    for (const std::string& column : cache::read_record(fields.at(2))) facts_.primary_key.push_back(std::stoul(column));
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t /*column*/) const override { return {}; }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    const std::scoped_lock lock(mutex_);
    if (!opened_) opened_ = open_();
    // The cache may have been built after a correction.
    if (opened_->describe().columns != facts_.columns) opened_ = checked_whole(opened_, *request.cancellation);
    if (opened_->identity != identity || opened_->describe().columns != facts_.columns) {
      throw Error(SqlState::kObjectNotInPrerequisiteState,
                  "the source of a persistent Lookup is not as its cache describes it")
          .hint("Run the statement again, after CALL tenon.refresh_lookup if the source has not changed.");
    }
    return opened_->scan(request, memory);
  }

 private:
  TableFacts facts_;
  RememberedTables::Open open_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Table> opened_;
};

}  // namespace

std::string RememberedTables::record_of(const Table& table) {
  const TableFacts& facts = table.describe();
  // A record does not hold what the binder must know of such columns, so their table is opened each time.
  const auto is_special = [](const ColumnTraits& traits) {
    return traits.is_untyped || traits.holds_only_numbers || traits.is_misordered;
  };
  if (facts.takes_any_column || std::ranges::any_of(facts.traits, is_special))
    return cache::make_record({cache::make_record({"", table.identity})});
  std::string columns;
  for (const auto& [name, type, nullable] : facts.columns) {
    columns += cache::make_record({name}) + cache::record_of_type(type) + cache::make_record({nullable ? "1" : "0"});
  }
  std::string key;
  for (const size_t column : facts.primary_key) key += cache::make_record({std::to_string(column)});
  return cache::make_record({cache::make_record({table.identity, columns, key})});
}

RememberedTables::RememberedTables(std::string_view records)
    : records_(cache::read_record(records)), outer_(std::exchange(current, this)) {}

RememberedTables::~RememberedTables() { current = outer_; }

std::shared_ptr<const Table> RememberedTables::find(const std::string& identity, const Open& open) {
  for (const std::string& record : current != nullptr ? current->records_ : std::vector<std::string>()) {
    const std::vector<std::string> fields = cache::read_record(record);
    if (fields.at(0) == identity) return std::make_shared<RememberedTable>(fields, open);
  }
  return nullptr;
}

}  // namespace tenon::connectors

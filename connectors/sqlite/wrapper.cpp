// The tables and views of a SQLite file.
#include "connectors/sqlite/wrapper.h"

#include "connectors/remote/sql_target.h"
#include "connectors/sqlite/queries.h"
#include "connectors/sqlite/sample.h"
#include "connectors/sqlite/scan.h"
#include "connectors/sqlite/snapshot.h"
#include "connectors/sqlite/target.h"
#include "connectors/table_cache.h"
#include "io/protected_file.h"
#include "source/rejects.h"
#include "source/source_names.h"

namespace tenon::connectors::sqlite {
namespace {

std::shared_ptr<Database> connect(const Location& location) {
  std::shared_ptr<Database> held = find_held(location, ServerUse::kQuestion);
  return held ? held : std::make_shared<Database>(location.path, Database::Access::kRead, location.description);
}

Location locate(const Options& server_options, const std::filesystem::path& base_directory) {
  const std::string given = required_option(server_options, kPathOption, "a SQLite server");
  return {absolute(base_directory / given), fmt::format("SQLite file \"{}\"", given)};
}

class SqliteTable final : public Table {
 public:
  SqliteTable(Location location, const TableDefinition& definition) : location_(std::move(location)) {
    const std::shared_ptr<Database> database = connect(location_);
    const std::string name = find_option(definition.table_options, kTableNameOption).value_or(definition.name);
    schema_ = read_schema(*database, name, definition.columns);
    Sample sample = take_sample(*database, schema_);
    sample_ = std::move(sample.rows);
    facts_ = {{}, sample.estimated_rows, schema_.primary_key, schema_.orderings};
    for (const SourceColumn& source : schema_.columns) facts_.columns.push_back(source.column);
    if (rejects_bad_rows(definition.table_options)) {
      rejects_as_ = definition.name;
    } else if (schema_.is_plain_table) {
      sendable_ = as_sql_table(definition.server_name, location_, schema_, facts_.estimated_rows);
    }
  }

  [[nodiscard]] ChangeTarget to_change() const {
    const auto table = std::make_shared<SqliteTable>(*this);
    const size_t own = facts_.columns.size();
    table->sendable_.reset();
    if (!schema_.has_rowid)
      return {table, own, schema_.is_plain_table ? schema_.primary_key : std::vector<size_t>(), schema_.unique_keys};
    const Column id{"_rowid_", TypeId::kBigint};
    table->schema_.columns.push_back({id, id.name, "t._rowid_", true, true, false, true});
    table->facts_.columns.push_back(id);
    table->facts_.orderings.push_back({{own}});
    Vector ids(TypeId::kBigint, sample_.size);
    std::iota(ids.mutable_data<int64_t>(), ids.mutable_data<int64_t>() + sample_.size, 0);
    table->sample_.columns.push_back(ids);
    return {table, own, {own}, schema_.unique_keys};
  }

  [[nodiscard]] std::string server_key() const override { return location_.key(); }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override { return sampled_column(sample_, column); }
  [[nodiscard]] size_t sample_bytes() const override { return sample_.byte_size(); }
  [[nodiscard]] Links links() const override { return read_links(*connect(location_), schema_); }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return rejects_as_ ? Support::kNone : filter_support(schema_, filter);
  }
  [[nodiscard]] const remote::SqlTable* sendable() const override { return sendable_.get(); }
  [[nodiscard]] bool can_skip_by(size_t column) const override {
    return !rejects_as_ && std::any_of(facts_.orderings.begin(), facts_.orderings.end(),
                                       [&](const Ordering& index) { return index[0].column == column; });
  }
  [[nodiscard]] bool takes_key_lists() const override { return true; }
  [[nodiscard]] bool supports(const KeyList& list) const override { return supports_key_list(schema_, list); }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    constexpr double kRowsForReader = 100'000;
    constexpr size_t kMostReaders = 8;
    // Ranges of rowids would keep SQLite from using an index.
    const bool may_split =
        schema_.has_rowid && !rejects_as_ && request.ordering.empty() && request.key_lists.empty() &&
        std::ranges::none_of(request.filters, [&](const Filter& filter) { return can_skip_by(filter.column); });
    const size_t readers =
        std::min({static_cast<size_t>(facts_.estimated_rows / kRowsForReader), request.max_readers, kMostReaders});
    return make_scan({open_snapshot(location_, may_split ? readers : 1), facts_.estimated_rows, rejects_as_}, schema_,
                     request, memory);
  }

 private:
  Location location_;
  Schema schema_;
  TableFacts facts_;
  Batch sample_;
  std::optional<std::string> rejects_as_;
  std::shared_ptr<const remote::SqlTable> sendable_;
};

class SqliteWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override {
    check_option_names(options, {kPathOption}, "a SQLite server");
    static_cast<void>(locate(options, {}));
  }

  void check_table_options(const Options& options) const override {
    check_option_names(options, {kTableNameOption, "on_error"}, "a SQLite table");
    static_cast<void>(rejects_bad_rows(options));
  }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& /*caller*/) const override {
    check_main_schema(schema);
    std::vector<RemoteTable> tables;
    for (const std::string& name : list_relations(*connect(locate(server.server_options, server.base_directory)))) {
      tables.push_back({name, {{std::string(kTableNameOption), name}}});
    }
    return tables;
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& /*caller*/) const override {
    check_server_options(definition.server_options);
    check_table_options(definition.table_options);
    const Location location = locate(definition.server_options, definition.base_directory);
    // Nobody else may see what a transaction has written.
    if (find_held(location, ServerUse::kQuestion)) return std::make_shared<SqliteTable>(location, definition);
    // With a write-ahead log, a commit leaves the main file as it is.
    const std::vector stamps{FileStamp::of(location.path), FileStamp::of(location.path.native() + "-wal")};
    return cache_.get(definition, stamps, [&] { return std::make_shared<SqliteTable>(location, definition); });
  }

  [[nodiscard]] std::string server_key(const TableDefinition& definition) const override {
    return locate(definition.server_options, definition.base_directory).key();
  }

  [[nodiscard]] ChangeTarget to_change(std::shared_ptr<const Table> table, bool /*locks_rows*/) const override {
    return dynamic_cast<const SqliteTable&>(*table).to_change();
  }

  uint64_t write(const TableDefinition& definition, const WriteRequest& request, const Caller& caller) const override {
    check_table_options(definition.table_options);
    const Location location = locate(definition.server_options, definition.base_directory);
    const std::string shown = definition.server_options.find(kPathOption)->second;
    require_not_in_use(location.path, shown);
    const bool has_rows = !request.creates && request.kind <= WriteKind::kDelete;
    const Schema schema = has_rows ? schema_of(*open(definition, caller)) : Schema();
    // SQLite lets nobody read a file while it is written, and the query may read that very file. So it ends first.
    request.read_ahead();
    const auto connect = [location, shown, schema](ServerUse use) {
      std::shared_ptr<Database> database = find_held(location, use);
      if (!database) database = open_to_write(location);
      // Reading the header without SQLite would drop the locks that other sessions hold on the file.
      if (query_integer(*database, "PRAGMA application_id") == kCatalogApplicationId)
        require_unprotected(location.path, shown);
      return make_target(std::move(database), schema);
    };
    const auto open = [connect](ServerUse use) {
      const auto target = std::make_shared<std::unique_ptr<remote::TargetConnection>>();
      return remote::TargetAccess{[=](const auto& work) { work(*(*target ? * target : * target = connect(use))); },
                                  [target] { target->reset(); }};
    };
    const remote::Place place{.table =
                                  find_option(definition.table_options, kTableNameOption).value_or(definition.name)};
    return remote::write_to({open}, place, definition, request);
  }

  [[nodiscard]] std::vector<size_t> guessed_columns(const Table& table) const override {
    const std::vector<SourceColumn>& columns = schema_of(table).columns;
    std::vector<size_t> guessed;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].is_guessed && columns[i].column.type.is_number()) guessed.push_back(i);
    }
    return guessed;
  }

 private:
  static const Schema& schema_of(const Table& table) { return dynamic_cast<const SqliteTable&>(table).schema(); }

  mutable TableCache cache_{*this};
};

}  // namespace

const Wrapper& wrapper() {
  static const SqliteWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::sqlite

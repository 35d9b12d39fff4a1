#include "connectors/trino/target.h"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "connectors/remote/kept_values.h"
#include "connectors/trino/carried_rows.h"
#include "connectors/trino/connection.h"
#include "connectors/trino/dialect.h"
#include "connectors/trino/errors.h"
#include "core/interrupts.h"
#include "vector/cast.h"

namespace tenon::connectors::trino {
namespace {

// Trino refuses by itself what is of another kind, or out of range.
bool may_change(Type given, Type own) {
  if (given.is_string()) return own.is_string() && (given.length == 0 || given.length > own.length);
  if (!given.is_number()) return !own.is_number() && !own.is_string() && given.id != TypeId::kDate;
  return own.is_number() && given != own && (given.is_float() || own.is_float() || given.scale > own.scale);
}

class Load {
 public:
  Load(const remote::TargetAccess& access, const remote::Place& place, const WriteRequest& request)
      : access_(access), request_(request), target_{place, request.columns} {
    for (Column& column : target_.columns) column.type = dialect()->stored_as(column.type);
  }

  uint64_t run() {
    if (request_.receipt != nullptr && (request_.receipt->was_found = has_receipt())) return 0;
    try {
      const uint64_t count = write();
      if (stage_) drop(*stage_);
      return count;
    } catch (...) {
      const Error error = current_error();
      // Otherwise Trino may have gone on to store the rows.
      const bool is_certain =
          !is_committing_ || (error.state() != SqlState::kQueryCanceled && !error.state().code().starts_with("08"));
      access_.abandon();
      if (stage_) drop(*stage_);
      if (is_certain && has_created_) drop(target_.place);
      if (is_certain && has_begun_) mark("failed");
      if (is_certain) throw;
      throw Error(error).hint("The table now has either all the rows or none of them.");
    }
  }

 private:
  template <typename Work>
  void with_connection(Work work) const {
    access_.run([&](remote::TargetConnection& connection) { work(dynamic_cast<Connection&>(connection)); });
  }

  uint64_t update(const std::string& sql) const {
    uint64_t count = 0;
    with_connection([&](Connection& connection) { count = connection.update(sql); });
    return count;
  }

  uint64_t insert(const remote::Place& place, const Batch& rows) const {
    uint64_t count = 0;
    with_connection([&](Connection& connection) { count = connection.insert({place, target_.columns}, rows); });
    return count;
  }

  [[nodiscard]] remote::Place beside(std::string table) const {
    remote::Place place = target_.place;
    place.table = std::move(table);
    return place;
  }

  void create(const remote::Place& place, bool keeps_not_null) const {
    std::vector<std::string> parts;
    for (const Column& column : target_.columns) {
      parts.push_back(fmt::format("{} {}{}", dialect()->name(column.name), dialect()->type_name(column.type),
                                  keeps_not_null && !column.nullable ? " NOT NULL" : ""));
    }
    update(fmt::format("CREATE TABLE {} ({})", table_sql(place), fmt::join(parts, ", ")));
  }

  void drop(const remote::Place& place) const {
    try {
      update("DROP TABLE " + table_sql(place));
    } catch (const Error&) {
      // The load's own outcome is what the user must be told.
    }
  }

  // Nothing after the last.
  [[nodiscard]] std::optional<Batch> next_chunk() const {
    constexpr size_t kChunkBytes = 512 * kKilobyte;
    std::vector<Batch> parts;
    for (size_t bytes = 0; bytes < kChunkBytes;) {
      std::optional<Batch> batch = request_.rows();
      if (!batch) break;
      for (size_t i = 0; i < batch->columns.size(); ++i) {
        if (batch->columns[i].type() != target_.columns[i].type)
          batch->columns[i] = cast(batch->columns[i], target_.columns[i].type);
      }
      bytes += parts.emplace_back(*std::move(batch)).byte_size();
    }
    return parts.empty() ? std::nullopt : std::optional(Batch::concatenate(parts));
  }

  // A query of the rows, or nothing if there are none. More than one statement can carry are gathered in a table.
  std::optional<std::string> gather() {
    std::optional<Batch> chunk = next_chunk();
    if (!chunk) return std::nullopt;
    std::optional<Batch> following = next_chunk();
    if (const std::optional<remote::Select> carried = following ? std::nullopt : carried_rows(*chunk);
        carried && carried->from.size() < kLongestQuery / 2) {
      return carried->sql(*dialect());
    }
    std::random_device random;
    const remote::Place stage = beside(fmt::format("tenon_rows_{:08x}{:08x}", random(), random()));
    create(stage, false);
    stage_ = stage;
    for (; chunk; chunk = std::exchange(following, following ? next_chunk() : std::nullopt)) insert(stage, *chunk);
    return "SELECT * FROM " + table_sql(stage);
  }

  // INSERT rounds a value to its column's type, or cuts blanks from it. This query of the same rows fails instead.
  [[nodiscard]] std::string unchanged(const std::string& query) const {
    remote::TargetFacts facts;
    with_connection([&](Connection& connection) {
      for (const auto& [name, type] : connection.columns_of(target_.place))
        facts.columns.push_back({name, type, remote::standard_keeps(remote::SpelledType(type))});
    });
    std::vector<std::string> names;
    std::vector<std::string> items;
    for (const Column& given : target_.columns) {
      std::string& item = items.emplace_back(names.emplace_back(fmt::format("c{}", names.size())));
      const remote::TargetColumn* own = facts.find(given.name);
      if (own == nullptr) continue;
      const bool is_nested = !given.type.children().empty();
      if (!is_nested && (!own->keeps || !may_change(given.type, column_of(own->type).column.type))) continue;
      const std::string message =
          fmt::format("column \"{}\" of type {} would not store a value as it is", own->name, own->type);
      item = fmt::format("IF(CAST(CAST({0} AS {1}) AS {2}) IS NOT DISTINCT FROM {0}, {0}, {3})", item, own->type,
                         *(is_nested ? column_type(given.type) : value_type(given.type)),
                         failure(SqlState::kDataException, message));
    }
    if (items == names) return query;
    return fmt::format("SELECT {} FROM ({}) given ({})", fmt::join(items, ", "), query, fmt::join(names, ", "));
  }

  uint64_t write() {
    std::optional<std::string> query = request_.query.empty() ? gather() : request_.query;
    mark("begun");
    has_begun_ = true;
    if (request_.creates) create(target_.place, true);
    has_created_ = request_.creates;
    if (query) query = unchanged(*query);
    is_committing_ = true;
    finish_regardless();
    const uint64_t count = query ? update(fmt::format("INSERT INTO {} {} {}", table_sql(target_.place),
                                                      column_list(*dialect(), target_.columns), *query))
                                 : 0;
    has_created_ = has_begun_ = false;
    mark("done");
    return count;
  }

  // A receipt cannot be stored with the rows, so a workflow's load leaves a mark before them and one after.
  [[nodiscard]] std::string marks() const { return table_sql(beside("tenon_load_marks")); }

  void mark(std::string_view event) const {
    if (request_.receipt != nullptr)
      update(fmt::format("INSERT INTO {} VALUES ({}, '{}')", marks(), dialect()->quoted(request_.receipt->id), event));
  }

  [[nodiscard]] bool has_receipt() const {
    update(fmt::format("CREATE TABLE IF NOT EXISTS {} (id varchar, event varchar)", marks()));
    const std::string id = dialect()->quoted(request_.receipt->id);
    std::map<std::string, int> events;
    with_connection([&](Connection& connection) {
      for (const auto& row :
           connection.fetch(fmt::format("SELECT event FROM {} WHERE id = {}", marks(), id), {TypeId::kText}))
        ++events[row[0].string()];
    });
    if (events["done"] > 0 || events["begun"] <= events["failed"]) return events["done"] > 0;
    throw Error(SqlState::kObjectNotInPrerequisiteState,
                "an earlier try was cut off while it wrote to Trino's table \"{}\"", target_.place.table)
        .hint("If the table has its rows, run in Trino: INSERT INTO {} VALUES ({}, 'done'). If not, insert 'failed'.",
              marks(), id);
  }

  const remote::TargetAccess& access_;
  const WriteRequest& request_;
  remote::Insert target_;
  std::optional<remote::Place> stage_;
  bool has_begun_ = false;
  bool has_created_ = false;
  bool is_committing_ = false;
};

}  // namespace

uint64_t write_table(const remote::TargetAccess& access, const remote::Place& place, const TableDefinition& definition,
                     const WriteRequest& request) {
  if (request.upsert) throw not_supported("ON CONFLICT on a Trino table");
  if (!request.keys.empty()) throw not_supported("a key on a Trino table");
  if (rejects_bad_rows(definition.table_options)) throw not_supported("on_error 'reject' in a write to a Trino table");
  return Load(access, place, request).run();
}

}  // namespace tenon::connectors::trino

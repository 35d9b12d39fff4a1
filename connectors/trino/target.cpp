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

namespace tenon::connectors::trino {
namespace {

// Trino refuses by itself what is of another kind, or out of range.
bool may_change(Type given, Type own) {
  if (given.is_string()) return own.is_string() && (given.length == 0 || given.length > own.length);
  if (!given.is_number()) return !own.is_number() && !own.is_string() && given.id != TypeId::kDate;
  return own.is_number() && given != own && (given.is_float() || own.is_float() || given.scale > own.scale);
}

struct Typed {
  std::string sql;
  std::string type;
};

// Reads a value that is carried as text, though a column may hold it as itself.
std::optional<Typed> parsed(const std::string& text, const Type& given) {
  if (given.is_json()) return Typed{fmt::format("json_parse({})", text), "json"};
  if (given.id == TypeId::kInet) return Typed{fmt::format("CAST({} AS ipaddress)", text), "ipaddress"};
  if (given.id != TypeId::kTimeTz) return std::nullopt;
  // There an offset must have minutes.
  constexpr const char* kZonedTime = "time(6) with time zone";
  return Typed{fmt::format(R"(CAST(regexp_replace({}, '([+-]\d\d)$', '$1:00') AS {}))", text, kZonedTime), kZonedTime};
}

std::string stored_unchanged(const Typed& value, const remote::TargetColumn& column) {
  const std::string message =
      fmt::format("column \"{}\" of type {} would not store a value as it is", column.name, column.type);
  const std::string stored = fmt::format("CAST({} AS {})", value.sql, column.type);
  std::string back = fmt::format("CAST({} AS {})", stored, value.type);
  // JSON is compared by its text, which parsing makes uniform.
  if (value.type == "json") back = fmt::format("json_parse(json_format({}))", back);
  return fmt::format("IF({} IS NOT DISTINCT FROM {}, {}, {})", back, value.sql, stored,
                     failure(SqlState::kDataException, message));
}

class Load {
 public:
  Load(const remote::TargetAccess& access, const remote::Place& place, const WriteRequest& request)
      : access_(access), request_(request), target_{place, request.columns} {
    remote::take_stored_types(*dialect(), request.creates, target_.columns);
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
      remote::cast_to_stored(target_.columns, *batch);
      remote::require_kept(target_, *batch);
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

  // Trino can tell what any other column would change, but not what reading JSON has.
  void describe() {
    with_connection([&](Connection& connection) {
      for (const auto& [name, type] : connection.columns_of(target_.place)) {
        target_.target.columns.push_back(
            {name, type,
             column_of(type).column.type.is_json() ? remote::ExactnessTest(remote::keeps_json_numbers) : nullptr});
      }
    });
  }

  // INSERT rounds a value to its column's type, or cuts blanks from it. This query of the same rows fails instead.
  [[nodiscard]] std::string unchanged(const std::string& query) const {
    std::vector<std::string> names;
    std::vector<std::string> items;
    for (size_t i = 0; i < target_.columns.size(); ++i) {
      const Column& given = target_.columns[i];
      std::string& item = items.emplace_back(names.emplace_back(fmt::format("c{}", i)));
      const remote::TargetColumn* own = target_.target.find(given.name);
      if (own == nullptr) continue;
      const Type own_type = column_of(own->type).column.type;
      if (const auto value = own_type.is_string() ? std::nullopt : parsed(item, request_.columns[i].type)) {
        item = stored_unchanged(*value, *own);
      } else if (!given.type.children().empty()) {
        item = stored_unchanged({item, *column_type(given.type)}, *own);
      } else if (remote::standard_keeps(remote::SpelledType(own->type)) && may_change(given.type, own_type)) {
        item = stored_unchanged({item, *value_type(given.type)}, *own);
      }
    }
    if (items == names) return query;
    return fmt::format("SELECT {} FROM ({}) given ({})", fmt::join(items, ", "), query, fmt::join(names, ", "));
  }

  uint64_t write() {
    if (!request_.creates) describe();
    std::optional<std::string> query = request_.query.empty() ? gather() : request_.query;
    mark("begun");
    has_begun_ = true;
    if (request_.creates) create(target_.place, true);
    has_created_ = request_.creates;
    if (request_.creates && query) describe();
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
  remote::Write target_;
  std::optional<remote::Place> stage_;
  bool has_begun_ = false;
  bool has_created_ = false;
  bool is_committing_ = false;
};

}  // namespace

uint64_t write_table(const remote::TargetAccess& access, const remote::Place& place, const TableDefinition& definition,
                     const WriteRequest& request) {
  if (request.kind == WriteKind::kStatement || request.kind == WriteKind::kDrop) {
    access.run([&](remote::TargetConnection& connection) {
      connection.execute(request.kind == WriteKind::kDrop ? "DROP TABLE IF EXISTS " + place.sql(*connection.dialect())
                                                          : request.query);
    });
    return 0;
  }
  if (request.kind != WriteKind::kInsert || request.written)
    throw not_supported("this kind of write to a Trino table")
        .hint("CALL tenon.execute runs a statement in Trino's own SQL.");
  if (request.upsert) throw not_supported("ON CONFLICT on a Trino table");
  if (!request.keys.empty()) throw not_supported("a key on a Trino table");
  if (rejects_bad_rows(definition.table_options)) throw not_supported("on_error 'reject' in a write to a Trino table");
  return Load(access, place, request).run();
}

}  // namespace tenon::connectors::trino

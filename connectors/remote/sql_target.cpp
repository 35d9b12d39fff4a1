#include "connectors/remote/sql_target.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/remote/kept_values.h"
#include "connectors/remote/receipts.h"
#include "core/interrupts.h"
#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::remote {
namespace {

std::string name_list(const Dialect& dialect, std::vector<std::string> names) {
  for (std::string& name : names) name = dialect.name(name);
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string create_statement(const Dialect& dialect, const Insert& insert, const std::vector<NewKey>& keys) {
  std::vector<std::string> parts;
  for (const Column& column : insert.columns) {
    size_t key_columns = 0;
    for (const NewKey& key : keys) {
      if (std::ranges::count(key.columns, column.name) > 0) key_columns = std::max(key_columns, key.columns.size());
    }
    const std::string type =
        key_columns > 0 ? dialect.key_type_name(column.type, key_columns) : dialect.type_name(column.type);
    parts.push_back(fmt::format("{} {}{}", dialect.name(column.name), type, column.nullable ? "" : " NOT NULL"));
  }
  for (const NewKey& key : keys)
    parts.push_back((key.primary ? "PRIMARY KEY " : "UNIQUE ") + name_list(dialect, key.columns));
  return fmt::format("CREATE TABLE {} ({})", insert.place.sql(dialect), fmt::join(parts, ", "));
}

// Bad data, a broken constraint, a view's check option, or a trigger's own error.
bool is_fault_of_row(const Error& error) {
  const std::string kind(error.state().code().substr(0, 2));
  return kind == "22" || kind == "23" || kind == "44" || kind == "45" || kind == "P0";
}

class Loader {
 public:
  Loader(const TargetAccess& access, const Insert& insert, std::string table, Rejects* rejects)
      : access_(access), insert_(insert), table_(std::move(table)), rejects_(rejects) {}

  uint64_t load(const RowSource& source) {
    constexpr size_t kChunkBytes = 256 * kKilobyte;
    std::vector<Batch> parts;
    size_t bytes = 0;
    const auto flush = [&] {
      if (!parts.empty()) send(Batch::concatenate(std::exchange(parts, {})));
      bytes = 0;
    };
    while (std::optional<Batch> batch = source()) {
      cast_to_stored(insert_.columns, *batch);
      bytes += batch->byte_size();
      parts.push_back(*std::move(batch));
      if (bytes >= kChunkBytes) flush();
    }
    flush();
    return count_;
  }

 private:
  void execute(const char* sql) const {
    access_.run([&](TargetConnection& connection) { connection.execute(sql); });
  }

  void send_halves(const Batch& rows) {
    send(rows.slice(0, rows.size / 2));
    send(rows.slice(rows.size / 2, rows.size - rows.size / 2));
  }

  // A chunk that fails is halved until the rows at fault stand alone.
  void send(const Batch& rows) {
    // A table that cannot roll back keeps the rows before a bad one, which a second try would double.
    const bool goes_singly = rejects_ != nullptr && !insert_.target.rolls_back;
    if (rows.size > 1 && (goes_singly || rows.byte_size() > kMegabyte)) return send_halves(rows);
    const bool may_retry = rejects_ != nullptr || insert_.upsert;
    if (may_retry) execute("SAVEPOINT tenon_rows");
    try {
      access_.run([&](TargetConnection& connection) {
        require_kept(insert_, rows);
        count_ += connection.insert(insert_, rows);
      });
    } catch (const Error& error) {
      // PostgreSQL updates no row twice in one statement, where the others let the later row win.
      const bool repeats_key = insert_.upsert && error.state() == SqlState::kCardinalityViolation && rows.size > 1;
      if (!repeats_key && !(rejects_ != nullptr && is_fault_of_row(error))) throw;
      execute("ROLLBACK TO SAVEPOINT tenon_rows");
      execute("RELEASE SAVEPOINT tenon_rows");
      return rows.size > 1 ? send_halves(rows) : reject(rows, error);
    }
    if (may_retry) execute("RELEASE SAVEPOINT tenon_rows");
  }

  void reject(const Batch& row, const Error& error) const {
    std::vector<std::string> cells;
    for (const Vector& column : row.columns) {
      const std::string text = column.is_null(0) ? "" : to_text(column.value(0));
      const bool is_plain = column.is_null(0) || (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos);
      cells.push_back(is_plain ? text : enquote(text, '"'));
    }
    rejects_->add_refused(table_, error.message(), fmt::format("{}", fmt::join(cells, ",")));
  }

  const TargetAccess& access_;
  const Insert& insert_;
  std::string table_;
  Rejects* rejects_;
  uint64_t count_ = 0;
};

// Where CREATE TABLE commits by itself, a second receipt says that the name was free, and so that the table is an
// earlier try's.
std::string table_receipt(const WriteRequest& request) { return request.receipt->id + ":table"; }

bool table_exists(const TargetAccess& access, const Place& place) {
  try {
    access.run([&](TargetConnection& connection) {
      connection.execute(
          fmt::format("INSERT INTO {0} SELECT * FROM {0} WHERE 1 = 0", place.sql(*connection.dialect())));
    });
    return true;
  } catch (const Error& error) {
    if (error.state() != SqlState::kUndefinedTable && error.state().code() != "42S02") throw;
    access.abandon();
    return false;
  }
}

void create_for_good(const TargetAccess& access, const Place& place, const std::string& statement,
                     const WriteRequest& request) {
  const bool is_retry = request.receipt != nullptr && !begin_with_receipt(access, place, table_receipt(request));
  if (request.receipt != nullptr && !is_retry) {
    access.abandon();
    if (!table_exists(access, place) && begin_with_receipt(access, place, table_receipt(request)))
      access.run([](TargetConnection& connection) { connection.commit(); });
  }
  try {
    access.run([&](TargetConnection& connection) { connection.execute(statement); });
  } catch (const Error& error) {
    if (!is_retry || (error.state() != SqlState::kDuplicateTable && error.state().code() != "42S01")) throw;
    access.abandon();
  }
}

// Where rows cannot roll back with their receipt, a second one says that some try has begun to write them.
std::string start_receipt(const WriteRequest& request) { return request.receipt->id + ":begun"; }

// False if an earlier try has done so.
bool mark_start(const TargetAccess& access, const Place& place, const WriteRequest& request) {
  if (!begin_with_receipt(access, place, start_receipt(request))) return false;
  access.run([](TargetConnection& connection) { connection.commit(); });
  return true;
}

}  // namespace

uint64_t write_rows(const TargetAccess& access, const Place& place, const TableDefinition& definition,
                    const WriteRequest& request) {
  std::shared_ptr<const Dialect> dialect;
  access.run([&](TargetConnection& connection) {
    dialect = connection.dialect();
    // Only a Lease's first work is tried again on a dead connection, so it must reach the server.
    connection.begin();
    if (request.receipt != nullptr || (request.creates && !dialect->traits.rolls_back_ddl)) connection.commit();
  });
  Insert insert{place, request.columns};
  if (request.upsert) insert.upsert = request.upsert(*dialect);
  std::string creation;
  if (request.creates) {
    take_stored_types(*dialect, true, insert.columns);
    creation = create_statement(*dialect, insert, request.keys);
  }
  const bool creates_apart = request.creates && !dialect->traits.rolls_back_ddl;
  if (creates_apart) create_for_good(access, place, creation, request);
  const auto describe = [&](TargetConnection& connection) { insert.target = connection.describe_target(place); };
  if (creates_apart || !request.creates) access.run(describe);
  const bool rolls_back = insert.target.rolls_back;
  // A statement whose query fails may start again, which must then find none of its rows.
  if (!rolls_back && !request.creates) request.read_ahead();
  if (request.receipt != nullptr) {
    const bool may_have_rows = !rolls_back && !mark_start(access, place, request);
    request.receipt->was_found = !begin_with_receipt(access, place, request.receipt->id);
    if (request.receipt->was_found) return 0;
    if (may_have_rows) {
      throw Error(SqlState::kObjectNotInPrerequisiteState,
                  "an earlier try stopped while it wrote to \"{}\", which cannot roll back", place.table)
          .hint("Remove the rows that it wrote, and then the row with the id '{}' from the table tenon_loads.",
                start_receipt(request));
    }
  } else if (creates_apart) {
    access.run([](TargetConnection& connection) { connection.begin(); });
  }
  if (request.creates && !creates_apart) {
    access.run([&](TargetConnection& connection) { connection.execute(creation); });
    access.run(describe);
  }

  Rejects* rejects = rejects_bad_rows(definition.table_options) ? request.rejects : nullptr;
  if (rejects != nullptr) rejects->expect(definition.name);
  try {
    const uint64_t count = Loader(access, insert, definition.name, rejects).load(request.rows);
    if (request.rejects != nullptr) request.rejects->keep();
    finish_regardless();
    access.run([](TargetConnection& connection) { connection.commit(); });
    return count;
  } catch (...) {
    if (!creates_apart && rolls_back) throw;
    Error error = current_error();
    if (!creates_apart)
      throw std::move(error).detail("The table cannot roll back, so it keeps the rows that were written before this.");
    try {
      access.abandon();
      access.run([&](TargetConnection& connection) { connection.execute("DROP TABLE " + place.sql(*dialect)); });
      if (request.receipt != nullptr) {
        // A commit whose answer was lost has stored the first.
        for (const std::string& id : {request.receipt->id, table_receipt(request), start_receipt(request)})
          remove_receipt(access, place, id);
      }
    } catch (const Error&) {
      throw std::move(error).hint("The new table could not be dropped again.");
    }
    throw;
  }
}

std::string column_list(const Dialect& dialect, const std::vector<Column>& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return name_list(dialect, std::move(names));
}

std::string insert_head(const Dialect& dialect, const Insert& insert, bool has_alias) {
  return fmt::format("INSERT INTO {}{} {} VALUES ", insert.place.sql(dialect), has_alias ? " AS t" : "",
                     column_list(dialect, insert.columns));
}

std::string conflict_clause(const Dialect& dialect, const Insert& insert) {
  if (!insert.upsert) return "";
  const Upsert& upsert = *insert.upsert;
  std::string clause = " ON CONFLICT " + (upsert.key.empty() ? "" : name_list(dialect, upsert.key));
  if (upsert.assignments.empty()) return clause + " DO NOTHING";
  std::vector<std::string> items;
  for (const auto& [column, value] : upsert.assignments) items.push_back(dialect.name(column) + " = " + value);
  return fmt::format("{} DO UPDATE SET {}{}{}", clause, fmt::join(items, ", "),
                     upsert.condition.empty() ? "" : " WHERE ", upsert.condition);
}

std::string parameter_list(const Insert& insert) {
  return fmt::format("({})", fmt::join(std::vector(insert.columns.size(), '?'), ", "));
}

Error other_key_conflict() {
  return Error(SqlState::kUniqueViolation,
               "ON CONFLICT met a row with another key, which the table's index takes for the same")
      .hint(
          "The index ignores letter case, blanks at the end, or all but the start. Spell the key as the table has it.");
}

std::string values_list(const Batch& rows, const std::function<void(std::string&, const Vector&, size_t row)>& append) {
  std::string sql;
  for (size_t row = 0; row < rows.size; ++row) {
    sql += row == 0 ? "(" : ",(";
    for (const Vector& column : rows.columns) {
      column.is_null(row) ? void(sql += "NULL") : append(sql, column, row);
      sql += ',';
    }
    sql.back() = ')';
  }
  return sql;
}

}  // namespace tenon::connectors::remote

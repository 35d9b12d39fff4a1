#include "connectors/remote/loader.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/remote/kept_values.h"
#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::remote {
namespace {

// Bad data, a broken constraint, a view's check option, or a trigger's own error.
bool is_fault_of_row(const Error& error) {
  const std::string kind(error.state().code().substr(0, 2));
  return kind == "22" || kind == "23" || kind == "44" || kind == "45" || kind == "P0";
}

Batch first_columns(const Batch& rows, size_t count) {
  return {{rows.columns.begin(), rows.columns.begin() + static_cast<ptrdiff_t>(count)}, rows.size};
}

class Loader {
 public:
  Loader(const TargetAccess& access, const Write& write, const WriteRequest& request, std::string table,
         Rejects* rejects)
      : access_(access), write_(write), request_(request), table_(std::move(table)), rejects_(rejects) {}

  uint64_t load() {
    constexpr size_t kChunkBytes = 256 * kKilobyte;
    std::vector<Batch> parts;
    size_t bytes = 0;
    const auto flush = [&] {
      if (!parts.empty()) send(Batch::concatenate(std::exchange(parts, {})));
      bytes = 0;
    };
    while (std::optional<Batch> batch = request_.rows()) {
      Batch values = first_columns(*batch, write_.columns.size());
      cast_to_stored(write_.columns, values);
      std::ranges::move(values.columns, batch->columns.begin());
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

  [[nodiscard]] Batch sent_columns(const Batch& rows) const {
    return first_columns(rows,
                         write_.columns.size() + (write_.kind == WriteKind::kInsert ? 0 : write_.identity.size()));
  }

  // Nothing unless the rows give every column of the key that they will have.
  [[nodiscard]] std::optional<Batch> given_identities(const Batch& rows) const {
    Batch identities{.size = rows.size};
    for (const Column& key : write_.identity) {
      size_t position = std::ranges::find(write_.columns, key.name, &Column::name) - write_.columns.begin();
      if (position == write_.columns.size()) {
        if (write_.kind == WriteKind::kInsert || std::ranges::count(write_.defaulted, key.name) > 0)
          return std::nullopt;
        position += identities.columns.size();
      }
      identities.columns.push_back(cast(rows.columns[position], key.type));
    }
    return identities;
  }

  [[nodiscard]] Batch generated_identity(TargetConnection& connection) const {
    const Dialect& dialect = *connection.dialect();
    const Column& key = write_.identity[0];
    const bool is_sqlite = dialect.traits.product == Product::kSqlite;
    const bool is_counted =
        is_sqlite || (dialect.traits.product == Product::kMysql && write_.target.find(key.name)->replaces_null);
    if (write_.kind != WriteKind::kInsert || write_.identity.size() > 1 || !key.type.is_any_number() || !is_counted)
      throw not_supported("RETURNING of rows whose primary key this server makes up");
    const std::string number = connection
                                   .ask(is_sqlite ? fmt::format("SELECT {} FROM {} WHERE _rowid_ = last_insert_rowid()",
                                                                dialect.name(key.name), write_.place.sql(dialect))
                                                  : "SELECT LAST_INSERT_ID()")
                                   .at(0)
                                   .at(0);
    return {{cast(Vector::constant(Value::text(number), 1), key.type)}, 1};
  }

  void write(TargetConnection& connection, const Batch& rows) {
    const std::optional<Batch> given = write_.wants_identities ? given_identities(rows) : std::nullopt;
    const Written written = connection.write(write_, sent_columns(rows));
    count_ += written.count;
    if (written.identities) {
      request_.written(*written.identities, rows.take(written.rows));
    } else if (write_.wants_identities) {
      request_.written(given ? *given : generated_identity(connection), rows);
    }
  }

  void send_halves(const Batch& rows) {
    send(rows.slice(0, rows.size / 2));
    send(rows.slice(rows.size / 2, rows.size - rows.size / 2));
  }

  // A chunk that fails is halved until the rows at fault stand alone.
  void send(const Batch& rows) {
    // A table that cannot roll back keeps the rows before a bad one, which a second try would double.
    // A server that makes up keys may tell only the last, and DEFAULT VALUES is one row.
    const bool goes_singly =
        (write_.kind == WriteKind::kInsert && write_.columns.empty()) ||
        (rejects_ != nullptr && !write_.target.rolls_back) ||
        (write_.wants_identities && !write_.target.tells_identities && !given_identities(rows.slice(0, 1)));
    if (rows.size > 1 && (goes_singly || rows.byte_size() > kMegabyte)) return send_halves(rows);
    const bool may_retry = rejects_ != nullptr || write_.upsert;
    if (may_retry) execute("SAVEPOINT tenon_rows");
    try {
      access_.run([&](TargetConnection& connection) {
        require_kept(write_, first_columns(rows, write_.columns.size()));
        write(connection, rows);
      });
    } catch (const Error& error) {
      // PostgreSQL updates no row twice in one statement, where the others let the later row win.
      const bool repeats_key = write_.upsert && error.state() == SqlState::kCardinalityViolation && rows.size > 1;
      if (!repeats_key && !(rejects_ != nullptr && is_fault_of_row(error))) throw;
      execute("ROLLBACK TO SAVEPOINT tenon_rows");
      execute("RELEASE SAVEPOINT tenon_rows");
      return rows.size > 1 ? send_halves(rows) : reject(sent_columns(rows), error);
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
  const Write& write_;
  const WriteRequest& request_;
  std::string table_;
  Rejects* rejects_;
  uint64_t count_ = 0;
};

}  // namespace

uint64_t load_rows(const TargetAccess& access, const Write& write, const TableDefinition& definition,
                   const WriteRequest& request) {
  Rejects* rejects = rejects_bad_rows(definition.table_options) ? request.rejects : nullptr;
  if (rejects != nullptr) rejects->expect(definition.name);
  return Loader(access, write, request, definition.name, rejects).load();
}

}  // namespace tenon::connectors::remote

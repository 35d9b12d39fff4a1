// Runs one SELECT, each of whose batches is a morsel. Or runs one for each range of rowids, which is then the morsel.
#include "connectors/sqlite/scan.h"

#include <cmath>
#include <deque>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "connectors/sqlite/values.h"
#include "core/charge.h"
#include "core/names.h"
#include "core/print.h"
#include "source/batch_reader.h"
#include "source/rejects.h"
#include "source/source_names.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

constexpr size_t kBatchTextBytes = kMegabyte;
constexpr size_t kPageCacheBytes = 2 * kMegabyte;  // SQLite's default

std::string condition(const std::string& column, const Filter& filter) {
  // BINARY overrides a collation that the column declares.
  const auto compared = [&](std::string_view symbol) { return fmt::format("{} {} ? COLLATE BINARY", column, symbol); };
  switch (filter.comparison) {
    case Comparison::kEqual: return compared("=");
    case Comparison::kNotEqual: return compared("<>");
    case Comparison::kLess: return compared("<");
    case Comparison::kLessEqual: return compared("<=");
    case Comparison::kGreater: return compared(">");
    case Comparison::kGreaterEqual: return compared(">=");
    case Comparison::kIsNull: return fmt::format("({0} IS NULL OR {0} = '')", column);
    case Comparison::kIn: {
      std::string list = "?";
      for (size_t i = 1; i < filter.values.size(); ++i) list += ",?";
      return fmt::format("{} COLLATE BINARY IN ({})", column, list);
    }
    case Comparison::kIsNotNull: break;
  }
  return column + " IS NOT NULL";
}

// The keys are one parameter: a JSON array with an array for each.
std::string condition(const Schema& schema, const KeyList& list) {
  std::vector<std::string> columns;
  std::vector<std::string> parts;
  for (const size_t column : list.columns) {
    columns.push_back(schema.columns[column].sql + " COLLATE BINARY");
    parts.push_back(fmt::format("json_extract(value, '$[{}]')", parts.size()));
  }
  return fmt::format("({}) IN (SELECT {} FROM json_each(?))", fmt::join(columns, ", "), fmt::join(parts, ", "));
}

std::string as_json(const Batch& keys) {
  std::string text = "[";
  for (size_t row = 0; row < keys.size; ++row) {
    nlohmann::json key = nlohmann::json::array();
    for (const Vector& column : keys.columns) {
      column.type().is_string() ? key.push_back(column.data<Text>()[row].view())
                                : key.push_back(column.data<int64_t>()[row]);
    }
    text.append(row == 0 ? "" : ",").append(key.dump());
  }
  return text + "]";
}

// The rowid comes last, for messages.
std::string select_statement(const Schema& schema, const ScanRequest& request, const std::string& range) {
  std::string sql = "SELECT ";
  for (const size_t column : request.columns) sql += schema.columns[column].sql + ", ";
  sql += (schema.has_rowid ? "t._rowid_" : "NULL") + schema.from_clause();
  sql += range.empty() ? " WHERE 1" : " NOT INDEXED WHERE " + range;
  for (const Filter& filter : request.filters) sql += " AND " + condition(schema.columns[filter.column].sql, filter);
  for (const KeyList& list : request.key_lists) sql += " AND " + condition(schema, list);
  for (const OrderedColumn& key : request.ordering) {
    sql += &key == request.ordering.data() ? " ORDER BY " : ", ";
    sql += schema.columns[key.column].sql + (key.descending ? " COLLATE BINARY DESC" : " COLLATE BINARY");
  }
  return sql;
}

// The rows that one connection reads.
class RowCursor {
 public:
  RowCursor(std::shared_ptr<Database> database, const Schema& schema, const ScanRequest& request,
            const std::optional<std::string>& rejects_as, MemoryAccount& memory)
      : database_(std::move(database)),
        schema_(schema),
        request_(request),
        wanted_(request.columns.size()),
        page_cache_(memory, kPageCacheBytes),
        page_cache_charge_("SQLite", kPageCacheBytes) {
    // A row is bad or not whichever columns a query reads, so all follow the wanted ones.
    if (rejects_as && request.rejects != nullptr) {
      request.rejects->expect(*(rejects_as_ = rejects_as));
      reports_rejects_ = request.rejects->claim(*rejects_as + '/' + database_->description(), 0);
      for (size_t column = 0; column < schema.columns.size(); ++column) request_.columns.push_back(column);
    }
    if (request_.cancellation) database_->stop_when([this] { return request_.cancellation->is_due(); });
  }

  // Goes on with the rows that meet this condition.
  void restart(std::string range) {
    range_ = std::move(range);
    statement_.reset();
    ended_ = false;
  }

  // Empty at the end.
  Batch next_batch() {
    check_cancellation();
    try {
      return read_batch();
    } catch (const Error&) {
      check_cancellation();  // says why SQLite was interrupted
      throw;
    }
  }

 private:
  void check_cancellation() const {
    if (request_.cancellation) request_.cancellation->check();
  }

  void start() {
    statement_.emplace(*database_, select_statement(schema_, request_, range_));
    for (const Filter& filter : request_.filters) {
      for (const Value& value : filter.operands()) {
        switch (value.type().id) {
          case TypeId::kBigint: statement_->bind(value.get<int64_t>()); break;
          case TypeId::kDouble: statement_->bind(value.get<double>()); break;
          default: statement_->bind(value.string());
        }
      }
    }
    for (const KeyList& list : request_.key_lists) statement_->bind(as_json(list.keys));
  }

  Batch read_batch() {
    if (!statement_) start();
    Batch batch;
    for (const size_t column : request_.columns)
      batch.columns.emplace_back(schema_.columns[column].column.type, kBatchRows);
    for (size_t text_bytes = 0; !ended_ && batch.size < kBatchRows && text_bytes < kBatchTextBytes;) {
      ended_ = !statement_->step();
      if (ended_) break;
      ++rows_;
      if (read_row(batch, text_bytes)) ++batch.size;
    }
    batch.columns.resize(wanted_);
    for (Vector& vector : batch.columns) vector.truncate(batch.size);
    return batch;
  }

  // False for a row that is rejected.
  bool read_row(Batch& batch, size_t& text_bytes) {
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      const SourceColumn& source = schema_.columns[request_.columns[i]];
      Vector& vector = batch.columns[i];
      if (!read_value(*statement_, static_cast<int>(i), source, vector, batch.size)) {
        if (!rejects_as_) throw bad_value(static_cast<int>(i), source.column);
        if (reports_rejects_) reject(bad_value(static_cast<int>(i), source.column));
        // The next row takes this one's place.
        for (Vector& column : batch.columns) column.mutable_nulls()[batch.size] = 0;
        return false;
      }
      if (vector.type().storage() == Storage::kText) text_bytes += vector.data<Text>()[batch.size].size();
    }
    return true;
  }

  void reject(const Error& error) {
    std::string row;
    for (auto i = static_cast<int>(wanted_); i < std::ssize(request_.columns); ++i) {
      const StorageClass stored = statement_->storage_class(i);
      if (i > static_cast<int>(wanted_)) row += ',';
      if (stored == StorageClass::kBlob) {
        row += to_text(Value::text(statement_->blob(i), TypeId::kBytea));
      } else if (stored == StorageClass::kFloat) {
        append_float(row, statement_->real(i));
      } else if (stored != StorageClass::kNull) {
        row += stored == StorageClass::kText ? enquote(statement_->text(i), '"') : statement_->string(i);
      }
    }
    request_.rejects->add(*rejects_as_, error.message(), row);
  }

  [[nodiscard]] Error bad_value(int position, const Column& column) const {
    const std::string row =
        schema_.has_rowid ? fmt::format("rowid {}", statement_->integer(static_cast<int>(request_.columns.size())))
                          : fmt::format("row {}", rows_);
    const std::string place =
        fmt::format("{}, table \"{}\", {}, column \"{}\"", database_->description(), schema_.name, row, column.name);
    const bool is_blob = statement_->storage_class(position) == StorageClass::kBlob;
    if (!is_blob && statement_->text(position).empty()) {
      return {SqlState::kNotNullViolation, "{}: a value is missing in a NOT NULL column", place};
    }
    return Error(SqlState::kInvalidTextRepresentation, "{}: {} is not a value of type {}", place,
                 is_blob ? "a BLOB" : '"' + excerpt(statement_->text(position)) + '"', column.type.name())
        .hint("Correct the value, or declare the column with another type in CREATE FOREIGN TABLE.");
  }

  std::shared_ptr<Database> database_;
  const Schema& schema_;
  ScanRequest request_;
  size_t wanted_;  // of its columns
  std::optional<std::string> rejects_as_;
  bool reports_rejects_ = false;  // another scan of the table may do so
  Reservation page_cache_;
  Charge page_cache_charge_;
  std::string range_;
  std::optional<Statement> statement_;
  uint64_t rows_ = 0;
  bool ended_ = false;
};

class WholeReader final : public BatchReader {
 public:
  explicit WholeReader(RowCursor& rows) : rows_(rows) {}

 private:
  uint64_t next_batch(Batch& batch) override {
    batch = rows_.next_batch();
    return morsels_++;
  }

  RowCursor& rows_;
  uint64_t morsels_ = 0;
};

struct RowidRanges {
  int64_t first = 0;
  Int128 span = 0;
  uint64_t count = 0;
  std::atomic<uint64_t> next = 0;
};

class RangeReader final : public Reader {
 public:
  RangeReader(RowCursor& rows, RowidRanges& ranges) : rows_(rows), ranges_(ranges) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const uint64_t range = ranges_.next++;
    if (range >= ranges_.count) return std::nullopt;
    const auto start = [&](uint64_t number) { return ranges_.first + ranges_.span * number / ranges_.count; };
    rows_.restart(fmt::format("t._rowid_ BETWEEN {} AND {}", static_cast<int64_t>(start(range)),
                              static_cast<int64_t>(start(range + 1) - 1)));
    return range;
  }
  [[nodiscard]] size_t next_rows() override { return (batch_ = rows_.next_batch()).size; }
  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    return rows ? batch_.columns[position].take(*rows) : batch_.columns[position];
  }

 private:
  RowCursor& rows_;
  RowidRanges& ranges_;
  Batch batch_;
};

class SqliteScan final : public Scan {
 public:
  SqliteScan(ScanSource source, const Schema& schema, const ScanRequest& request, MemoryAccount& memory) {
    constexpr double kRowsInRange = 8 * kBatchRows;
    if (source.databases.size() > 1) {
      const auto end = [&](const char* which) {
        return query_integer(*source.databases[0], fmt::format("SELECT {}(t._rowid_){}", which, schema.from_clause()));
      };
      ranges_.first = end("min");
      ranges_.span = Int128{end("max")} - ranges_.first + 1;
      ranges_.count =
          static_cast<uint64_t>(std::min(static_cast<Int128>(source.rows / kRowsInRange) + 1, ranges_.span));
    }
    for (std::shared_ptr<Database>& database : source.databases)
      cursors_.emplace_back(std::move(database), schema, request, source.rejects_as, memory);
  }

  [[nodiscard]] size_t useful_readers() const override { return cursors_.size(); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override {
    if (cursors_.size() == 1) return std::make_unique<WholeReader>(cursors_[0]);
    return std::make_unique<RangeReader>(cursors_.at(readers_++), ranges_);
  }

 private:
  std::deque<RowCursor> cursors_;
  std::atomic<size_t> readers_ = 0;
  RowidRanges ranges_;
};

}  // namespace

Support filter_support(const Schema& schema, const Filter& filter) {
  // Never exact, because '' is NULL to Tenon and greater than every number to SQLite.
  const SourceColumn& source = schema.columns[filter.column];
  const auto is_comparable = [&](const Value& value) {
    // SQLite binds NaN as NULL.
    return source.compares_alike && value.type() == source.column.type &&
           !(value.type().id == TypeId::kDouble && std::isnan(value.get<double>()));
  };
  const std::span<const Value> operands = filter.operands();
  return std::all_of(operands.begin(), operands.end(), is_comparable) ? Support::kLoose : Support::kNone;
}

bool supports_key_list(const Schema& schema, const KeyList& list) {
  for (size_t i = 0; i < list.columns.size(); ++i) {
    const SourceColumn& source = schema.columns[list.columns[i]];
    const Type type = list.keys.columns[i].type();
    if (!source.compares_alike || type != source.column.type || type.is_float()) return false;
  }
  return true;
}

std::unique_ptr<Scan> make_scan(ScanSource source, const Schema& schema, const ScanRequest& request,
                                MemoryAccount& memory) {
  return std::make_unique<SqliteScan>(std::move(source), schema, request, memory);
}

}  // namespace tenon::connectors::sqlite

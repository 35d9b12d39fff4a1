#include "connectors/sqlite/sample.h"

#include "connectors/sqlite/values.h"

namespace tenon::connectors::sqlite {
namespace {

constexpr int64_t kRuns = 32;
constexpr size_t kSampleBytes = kMegabyte;
constexpr size_t kRowsForTypes = 100'000;
// A view may be slow or endless, so a look at it ends after this many of the Database's checks.
constexpr int kChecksForOneLook = 500;

// Calls `visit` on rows until it returns false. False if the effort ran out first.
template <typename Visit>
bool look_at(Database& database, const std::string& sql, Visit visit) {
  database.stop_when([checks = 0]() mutable { return ++checks > kChecksForOneLook; });
  try {
    for (Statement statement(database, sql); statement.step() && visit(statement);) {
    }
    return true;
  } catch (const Error& error) {
    if (error.state() != SqlState::kQueryCanceled) throw;
    return false;
  }
}

std::string select_list(const std::vector<SourceColumn*>& columns) {
  std::string sql;
  for (const SourceColumn* source : columns) sql += (sql.empty() ? "SELECT " : ", ") + source->sql;
  return sql;
}

void infer_types(Database& database, const Schema& schema, std::vector<SourceColumn*> columns) {
  std::erase_if(columns, [](const SourceColumn* source) { return source->column.type.id != TypeId::kUnknown; });
  if (columns.empty()) return;
  std::vector<TypeGuess> guesses(columns.size());
  size_t rows = 0;
  look_at(database, select_list(columns) + schema.from_clause(), [&](const Statement& statement) {
    for (size_t i = 0; i < guesses.size(); ++i) guesses[i].see(statement, static_cast<int>(i));
    return ++rows < kRowsForTypes;
  });
  for (size_t i = 0; i < guesses.size(); ++i) {
    columns[i]->column.type = guesses[i].type();
    columns[i]->is_guessed = true;
  }
}

double count_rows(Database& database, const Schema& schema) {
  // For a table this walks the pages without decoding rows.
  if (schema.is_plain_table)
    return static_cast<double>(query_integer(database, "SELECT count(*)" + schema.from_clause()));
  size_t rows = 0;
  const bool ended =
      look_at(database, "SELECT 1" + schema.from_clause(), [&](const Statement&) { return ++rows < kRowsForTypes; });
  return static_cast<double>(ended ? rows : kRowsForTypes);
}

// The WHERE clauses of runs of rows that lie evenly through the table, or one empty clause.
std::vector<std::string> runs_to_sample(Database& database, const Schema& schema, double rows) {
  if (!schema.has_rowid || rows <= kBatchRows) return {""};
  const int64_t first = query_integer(database, "SELECT min(t._rowid_)" + schema.from_clause());
  const Int128 span = Int128{query_integer(database, "SELECT max(t._rowid_)" + schema.from_clause())} - first + 1;
  std::vector<std::string> clauses;
  for (int64_t run = 0; run < kRuns; ++run) {
    clauses.push_back(fmt::format(" WHERE t._rowid_ BETWEEN {} AND {}",
                                  static_cast<int64_t>(first + span * run / kRuns),
                                  static_cast<int64_t>(first + span * (run + 1) / kRuns - 1)));
  }
  return clauses;
}

}  // namespace

Sample take_sample(Database& database, Schema& schema) {
  Sample sample{.estimated_rows = count_rows(database, schema)};
  const std::vector<std::string> runs = runs_to_sample(database, schema, sample.estimated_rows);
  std::vector<SourceColumn*> columns;
  for (SourceColumn& source : schema.columns) columns.push_back(&source);
  infer_types(database, schema, columns);

  Batch& batch = sample.rows;
  for (const SourceColumn* source : columns) batch.columns.emplace_back(source->column.type, kBatchRows);
  for (const std::string& run : runs) {
    const size_t end = batch.size + kBatchRows / runs.size();
    size_t bytes = 0;
    look_at(database, select_list(columns) + schema.from_clause() + run, [&](const Statement& statement) {
      for (size_t i = 0; i < columns.size(); ++i) {
        Vector& vector = batch.columns[i];
        if (!read_value(statement, static_cast<int>(i), *columns[i], vector, batch.size)) vector.set_null(batch.size);
        if (vector.type().storage() == Storage::kText) bytes += vector.data<Text>()[batch.size].size();
      }
      return ++batch.size < end && bytes < kSampleBytes / runs.size();
    });
  }
  database.stop_when(nullptr);
  batch = batch.slice(0, batch.size).compacted();
  return sample;
}

}  // namespace tenon::connectors::sqlite

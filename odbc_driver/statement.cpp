#include "odbc_driver/statement.h"

#include <utility>

#include "core/names.h"
#include "core/parse.h"

namespace tenon::odbc {

Statement::Statement(Connection& connection, size_t number)
    : Handle(connection.mutex()),
      connection_(connection),
      client_(connection.client()),
      own_row_buffers_(connection, Descriptor::Kind::kApplication),
      own_parameter_buffers_(connection, Descriptor::Kind::kApplication),
      result_columns_(connection, Descriptor::Kind::kResultColumns, [this] { static_cast<void>(result_columns()); }),
      parameter_types_(connection, Descriptor::Kind::kParameterTypes),
      cursor_name_(fmt::format("SQL_CUR{}", number)) {}

void Statement::release(const Descriptor& descriptor) {
  if (row_buffers_ == &descriptor) row_buffers_ = &own_row_buffers_;
  if (parameter_buffers_ == &descriptor) parameter_buffers_ = &own_parameter_buffers_;
}

void Statement::unprepare() {
  results_.clear();
  for (Part& part : parts_) client_.forget(part.remote);
  parts_.clear();
  inferred_types_.reset();
  incomplete_.reset();
  set_columns({});
}

void Statement::prepare(std::string text, bool will_run_again) {
  unprepare();
  for (SqlPart& sql : split_sql(text, scan_escapes_)) {
    RemoteStatement remote{.text = std::exchange(sql.text, ""), .keep = will_run_again};
    parts_.push_back({std::move(sql), std::move(remote)});
  }
  text_ = std::move(text);
  columns_known_ = false;
}

size_t Statement::marker_count() const {
  return parts_.empty() ? 0 : parts_.back().sql.first_marker + parts_.back().sql.marker_count;
}

const Descriptor& Statement::result_columns() {
  if (!columns_known_) {
    std::vector<Type> types(parts_[0].sql.marker_count);
    for (size_t i = 0; i < std::min(types.size(), parameter_types_.records().size()); ++i) {
      const SQLSMALLINT code = parameter_types_.records()[i].type.code;
      if (code != SQL_DEFAULT) types[i] = from_sql_type(code);
    }
    set_columns(*describe(parts_[0], std::move(types)));
  }
  return result_columns_;
}

SqlType Statement::describe_parameter(size_t number) {
  if (number < 1 || number > marker_count()) throw Error(kBadIndex, "there is no parameter {}", number);
  if (!inferred_types_) {
    std::vector<Type> types;
    for (Part& part : parts_) {
      if (part.sql.marker_count == 0) continue;
      const std::unique_ptr<Response> response = describe(part, std::vector<Type>(part.sql.marker_count));
      types.insert(types.end(), response->parameter_types.begin(), response->parameter_types.end());
      types.resize(part.sql.first_marker + part.sql.marker_count);
    }
    inferred_types_ = std::move(types);
  }
  return to_sql_type(as_described((*inferred_types_)[number - 1]), connection_.style());
}

std::unique_ptr<Response> Statement::describe(Part& part, std::vector<Type> types) {
  wait_.begin(timeout_seconds_);
  try {
    return client_.describe(part.remote, std::move(types), wait_);
  } catch (const Error& error) {
    throw placed(error, part);
  }
}

Error Statement::placed(Error error, const Part& part) const {
  if (const std::optional<size_t> offset = error.offset()) {
    error.set_offset(static_cast<int>(part.sql.origin_of(*offset, text_)));
  }
  return error;
}

void Statement::set_columns(const Response& response) {
  const std::optional<std::vector<Column>>& columns = response.columns;
  std::vector<Record>& records = result_columns_.records();
  records.resize(columns ? columns->size() : 0);
  for (size_t i = 0; columns && i < records.size(); ++i) {
    records[i].name = (*columns)[i].name;
    records[i].origin = i < response.origins.size() ? response.origins[i] : wire::ColumnOrigin();
    Type type = as_described((*columns)[i].type);
    // A computed number's digits can follow a parameter's, and clients keep the buffers of the first execution.
    if (type.id == TypeId::kNumeric && marker_count() > 0 && records[i].origin.column.empty())
      type.precision = Type::kMaxPrecision;
    records[i].describe(to_result_type(type, connection_.style()));
  }
  columns_known_ = true;
}

SQLRETURN Statement::execute() {
  if (parts_.empty()) throw Error(kSequenceError, "no statement is prepared");
  results_.clear();
  incomplete_.reset();
  Parameters parameters(*parameter_buffers_, parameter_types_, marker_count());
  if (!parameters.has_missing()) return run(std::move(parameters));
  incomplete_ = std::move(parameters);
  return SQL_NEED_DATA;
}

SQLRETURN Statement::param_data(SQLPOINTER* token) {
  if (!incomplete_) throw Error(kSequenceError, "the statement needs no data");
  Parameters parameters = *std::exchange(incomplete_, std::nullopt);
  const std::optional<SQLPOINTER> next = parameters.next_missing();
  if (!next) return run(std::move(parameters));
  store(token, *next);
  incomplete_ = std::move(parameters);
  return SQL_NEED_DATA;
}

void Statement::put_data(const void* data, SQLLEN length) {
  if (!incomplete_) throw Error(kSequenceError, "the statement needs no data");
  incomplete_->put_data(data, length);
}

// Values that were being given at execution stay until the next execute() replaces them.
void Statement::cancel() { wait_.cancel(); }

SQLRETURN Statement::run(Parameters parameters) {
  const DescriptorHeader& progress = parameter_types_.header();
  const bool has_markers = marker_count() > 0;
  const auto record = [&](size_t set, SQLUSMALLINT status) {
    if (has_markers && progress.statuses != nullptr) progress.statuses[set] = status;
  };
  for (size_t set = 0; set < parameters.set_count(); ++set) record(set, SQL_PARAM_UNUSED);
  wait_.begin(timeout_seconds_);
  connection_.begin_if_due(wait_);
  // The first failure ends the run, so no set is skipped unnoticed.
  for (size_t set = 0; set < parameters.set_count(); ++set) {
    store(progress.rows_processed, set + 1);
    if (parameters.is_ignored(set)) continue;
    record(set, SQL_PARAM_ERROR);
    const size_t warnings = diagnostics().records().size();
    for (Part& part : parts_) {
      try {
        run_part(part, parameters.take(set, part.sql.first_marker, part.sql.marker_count, diagnostics()),
                 parts_.size() == 1);
      } catch (const Error& error) {
        results_.clear();
        diagnostics().add(placed(error, part), has_markers ? static_cast<SQLLEN>(set) + 1 : SQL_NO_ROW_NUMBER);
        return SQL_ERROR;
      }
    }
    record(set, diagnostics().records().size() > warnings ? SQL_PARAM_SUCCESS_WITH_INFO : SQL_PARAM_SUCCESS);
  }
  results_.empty() ? set_columns({}) : set_columns(results_.front().result().response());
  const bool matched_nothing = results_.size() == 1 && row_count() == 0 && (tag() == "UPDATE 0" || tag() == "DELETE 0");
  return matched_nothing && !connection_.style().odbc2 ? SQL_NO_DATA : SQL_SUCCESS;
}

void Statement::run_part(Part& part, Arguments arguments, bool adds_to_last) {
  if (!results_.empty()) results_.back().result().receive_all(wait_);
  const Result& result =
      results_.emplace_back(client_, client_.execute(part.remote, std::move(arguments), wait_), max_rows_, scrolls_)
          .result();
  // One statement's sets have one row count between them.
  if (adds_to_last && results_.size() > 1 && !result.columns()) {
    results_.front().result().add_to_row_count(result.row_count());
    results_.pop_back();
  }
}

std::vector<std::vector<Value>> Statement::query(std::string text, std::vector<wire::Argument> arguments) {
  unprepare();
  wait_.begin(timeout_seconds_);
  RemoteStatement remote{.text = std::move(text)};
  std::vector<Type> types(arguments.size(), TypeId::kText);
  Result result(client_, client_.execute(remote, {std::move(types), std::move(arguments)}, wait_), 0, false);
  std::vector<std::vector<Value>> rows;
  while (const BatchStore::Found* found = result.batch_with(rows.size(), wait_)) {
    for (size_t row = 0; row < found->batch->size; ++row) {
      std::vector<Value>& values = rows.emplace_back();
      for (const Vector& column : found->batch->columns) values.push_back(column.value(row));
    }
  }
  return rows;
}

void Statement::show(std::vector<Column> columns, std::span<const std::vector<Value>> rows) {
  unprepare();
  std::vector<Type> types(columns.size());
  for (size_t i = 0; i < types.size(); ++i) types[i] = columns[i].type;
  auto response = std::make_unique<Response>(Response{.columns = std::move(columns), .ended = true});
  if (!rows.empty()) response->batches.push_back(Batch::from_rows(types, rows));
  set_columns(results_.emplace_back(client_, std::move(response), max_rows_, scrolls_).result().response());
}

Cursor& Statement::open_cursor() {
  if (results_.empty() || !results_.front().result().columns())
    throw Error(kBadCursorState, "the statement has no rows to read");
  return results_.front();
}

std::string_view Statement::tag() const {
  if (results_.empty()) return "";
  const Result& result = results_.front().result();
  return result.columns() ? std::string_view("SELECT") : result.tag();
}

SQLRETURN Statement::fetch(Move move) {
  const DescriptorHeader& reports = result_columns_.header();
  return fetch(move, {row_buffers_->header().array_size, reports.statuses, reports.rows_processed, retrieves_data_});
}

SQLRETURN Statement::extended_fetch(Move move, SQLULEN* rows_fetched, SQLUSMALLINT* statuses) {
  return fetch(move, {extended_rowset_size_, statuses, rows_fetched, retrieves_data_});
}

SQLRETURN Statement::fetch(Move move, const RowsetShape& shape) {
  Cursor& cursor = open_cursor();
  Rowset rowset(*row_buffers_, result_columns_, shape, diagnostics());
  wait_.begin(timeout_seconds_);
  return cursor.fetch(move, rowset, wait_);
}

SQLRETURN Statement::get_data(size_t number, DataTarget target) {
  Cursor& cursor = open_cursor();
  const Record& column = result_columns_.existing(static_cast<SQLLEN>(number));
  target.type = target.type.code == SQL_ARD_TYPE
                    ? row_buffers_->existing(static_cast<SQLLEN>(number)).c_type(column.type.code)
                    : CType::of(normal_c_type(target.type.code, column.type.code));
  return cursor.get_data(number - 1, target, diagnostics());
}

SQLRETURN Statement::more_results() {
  if (results_.size() <= 1) {
    close_cursor();
    return SQL_NO_DATA;
  }
  results_.pop_front();
  set_columns(results_.front().result().response());
  return SQL_SUCCESS;
}

void Statement::set_cursor_name(std::string_view name) {
  if (!results_.empty()) throw Error(kBadCursorState, "a cursor is named before its statement runs");
  name = trim_blanks(name);
  if (const std::string lower = ascii_lower(name);
      name.empty() || lower.starts_with("sqlcur") || lower.starts_with("sql_cur")) {
    throw Error(SqlState::kInvalidCursorName, "a cursor's name cannot be empty, or start with SQLCUR or SQL_CUR");
  }
  for (const Statement& other : connection_.statements()) {
    if (&other != this && equal_ignoring_case(other.cursor_name_, name)) {
      throw Error(SqlState("3C000"), "there is already a cursor \"{}\"", name);
    }
  }
  cursor_name_ = name;
}

void Statement::close_cursor() {
  results_.clear();
  // What is described now is some later statement of the text.
  if (parts_.size() > 1) columns_known_ = false;
}

}  // namespace tenon::odbc

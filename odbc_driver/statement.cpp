#include "odbc_driver/statement.h"

#include <utility>

namespace tenon::odbc {

Statement::Statement(Connection& connection)
    : Handle(connection.mutex()),
      connection_(connection),
      client_(connection.client()),
      own_row_buffers_(connection, Descriptor::Kind::kApplication),
      own_parameter_buffers_(connection, Descriptor::Kind::kApplication),
      result_columns_(connection, Descriptor::Kind::kResultColumns, [this] { static_cast<void>(result_columns()); }),
      parameter_types_(connection, Descriptor::Kind::kParameterTypes) {}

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
  set_columns(std::nullopt);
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
  return parts_.empty() ? 0 : parts_.back().sql.first_marker + parts_.back().sql.markers.size();
}

const Descriptor& Statement::result_columns() {
  if (!columns_known_) {
    std::vector<Type> types(parts_[0].sql.markers.size());
    for (size_t i = 0; i < std::min(types.size(), parameter_types_.records().size()); ++i) {
      const SQLSMALLINT code = parameter_types_.records()[i].type.code;
      if (code != SQL_DEFAULT) types[i] = from_sql_type(code);
    }
    set_columns(describe(parts_[0], std::move(types))->columns);
  }
  return result_columns_;
}

SqlType Statement::describe_parameter(size_t number) {
  if (number < 1 || number > marker_count()) throw Error(kBadIndex, "there is no parameter {}", number);
  if (!inferred_types_) {
    std::vector<Type> types;
    for (Part& part : parts_) {
      if (part.sql.markers.empty()) continue;
      const std::unique_ptr<Response> response = describe(part, std::vector<Type>(part.sql.markers.size()));
      types.insert(types.end(), response->parameter_types.begin(), response->parameter_types.end());
      types.resize(part.sql.first_marker + part.sql.markers.size());
    }
    inferred_types_ = std::move(types);
  }
  return to_sql_type((*inferred_types_)[number - 1], connection_.style());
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

void Statement::set_columns(const std::optional<std::vector<Column>>& columns) {
  std::vector<Record>& records = result_columns_.records();
  records.resize(columns ? columns->size() : 0);
  for (size_t i = 0; columns && i < records.size(); ++i) {
    records[i].name = (*columns)[i].name;
    records[i].describe(to_sql_type((*columns)[i].type, connection_.style()));
  }
  columns_known_ = true;
}

SQLRETURN Statement::execute() {
  if (parts_.empty()) throw Error(kSequenceError, "no statement is prepared");
  results_.clear();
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
    for (Part& part : parts_) {
      try {
        run_part(part, parameters.take(set, part.sql.first_marker, part.sql.markers.size()), parts_.size() == 1);
      } catch (const Error& error) {
        results_.clear();
        diagnostics().add(placed(error, part), has_markers ? static_cast<SQLLEN>(set) + 1 : SQL_NO_ROW_NUMBER);
        return SQL_ERROR;
      }
    }
    record(set, SQL_PARAM_SUCCESS);
  }
  set_columns(results_.empty() ? std::nullopt : results_.front().columns());
  const bool matched_nothing = results_.size() == 1 && row_count() == 0 &&
                               (results_.front().tag() == "UPDATE 0" || results_.front().tag() == "DELETE 0");
  return matched_nothing && !connection_.style().odbc2 ? SQL_NO_DATA : SQL_SUCCESS;
}

void Statement::run_part(Part& part, Arguments arguments, bool adds_to_last) {
  if (!results_.empty()) results_.back().receive_all(wait_);
  const Cursor& result =
      results_.emplace_back(client_, client_.execute(part.remote, std::move(arguments), wait_), max_rows_);
  // One statement's sets have one row count between them.
  if (adds_to_last && results_.size() > 1 && !result.columns()) {
    results_.front().add_to_row_count(result.row_count());
    results_.pop_back();
  }
}

std::vector<std::vector<Value>> Statement::query(std::string text, std::vector<wire::Argument> arguments) {
  unprepare();
  wait_.begin(timeout_seconds_);
  RemoteStatement remote{.text = std::move(text)};
  std::vector<Type> types(arguments.size(), TypeId::kText);
  Cursor cursor(client_, client_.execute(remote, {std::move(types), std::move(arguments)}, wait_), 0);
  std::vector<std::vector<Value>> rows;
  while (const std::optional<Batch> batch = cursor.next_batch(wait_)) {
    for (size_t row = 0; row < batch->size; ++row) {
      std::vector<Value>& values = rows.emplace_back();
      for (const Vector& column : batch->columns) values.push_back(column.value(row));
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
  set_columns(results_.emplace_back(client_, std::move(response), max_rows_).columns());
}

Cursor& Statement::open_cursor() {
  if (results_.empty() || !results_.front().columns())
    throw Error(kBadCursorState, "the statement has no rows to read");
  return results_.front();
}

SQLRETURN Statement::fetch() {
  Cursor& cursor = open_cursor();
  Rowset rowset(*row_buffers_, result_columns_, diagnostics());
  wait_.begin(timeout_seconds_);
  return cursor.fetch(rowset, wait_);
}

SQLRETURN Statement::get_data(size_t number, DataTarget target) {
  Cursor& cursor = open_cursor();
  const Record& column = result_columns_.existing(static_cast<SQLLEN>(number));
  if (target.type.code == SQL_ARD_TYPE) {
    const Record& record = row_buffers_->existing(static_cast<SQLLEN>(number));
    target.type = {record.type.code, record.precision, record.scale};
  }
  target.type.code = normal_c_type(target.type.code, column.type.code);
  return cursor.get_data(number - 1, target, diagnostics());
}

SQLRETURN Statement::more_results() {
  if (results_.size() <= 1) {
    close_cursor();
    return SQL_NO_DATA;
  }
  results_.pop_front();
  set_columns(results_.front().columns());
  return SQL_SUCCESS;
}

void Statement::close_cursor() {
  results_.clear();
  // What is described now is some later statement of the text.
  if (parts_.size() > 1) columns_known_ = false;
}

}  // namespace tenon::odbc

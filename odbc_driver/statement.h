// The statement handle.
//
// Text with several statements, and an array of parameters, run whole during the one call that executes them, so
// nothing depends on the application's asking for more results. Every result but the last is therefore held in memory.
#pragma once

#include "odbc_driver/connection.h"
#include "odbc_driver/cursor.h"
#include "odbc_driver/parameters.h"
#include "odbc_driver/sql_text.h"

namespace tenon::odbc {

class Statement : public Handle {
 public:
  explicit Statement(Connection& connection);
  ~Statement() { unprepare(); }

  [[nodiscard]] Connection& connection() const { return connection_; }
  [[nodiscard]] Descriptor& row_buffers() const { return *row_buffers_; }
  [[nodiscard]] Descriptor& parameter_buffers() const { return *parameter_buffers_; }
  [[nodiscard]] Descriptor& parameter_types() { return parameter_types_; }
  // Asks the engine if the statement is prepared but has not run.
  [[nodiscard]] const Descriptor& result_columns();
  [[nodiscard]] SqlType describe_parameter(size_t number);
  [[nodiscard]] size_t marker_count() const;
  // Goes back to its own descriptor wherever it uses this one.
  void release(const Descriptor& descriptor);

  // Sends nothing, so a fault in the text shows when it is described or executed.
  void prepare(std::string text, bool will_run_again);
  SQLRETURN execute();
  SQLRETURN param_data(SQLPOINTER* token);
  void put_data(const void* data, SQLLEN length);
  // From any thread, without the lock.
  void cancel();

  // For the catalog functions: the rows of a query of the driver's own, and a result that the driver has made.
  [[nodiscard]] std::vector<std::vector<Value>> query(std::string text, std::vector<wire::Argument> arguments);
  void show(std::vector<Column> columns, std::span<const std::vector<Value>> rows);

  SQLRETURN fetch();
  SQLRETURN get_data(size_t number, DataTarget target);
  [[nodiscard]] SQLLEN row_count() const { return results_.empty() ? -1 : results_.front().row_count(); }
  SQLRETURN more_results();
  void close_cursor();

  [[nodiscard]] Field attribute(SQLINTEGER identifier);
  void set_attribute(SQLINTEGER identifier, SQLPOINTER value);

 private:
  struct Part {
    SqlPart sql;  // without its text, which `remote` has
    RemoteStatement remote;
  };

  void unprepare();
  SQLRETURN run(Parameters parameters);
  void run_part(Part& part, Arguments arguments, bool adds_to_last);
  [[nodiscard]] std::unique_ptr<Response> describe(Part& part, std::vector<Type> types);
  [[nodiscard]] Error placed(Error error, const Part& part) const;
  void set_columns(const std::optional<std::vector<Column>>& columns);
  [[nodiscard]] Cursor& open_cursor();
  // The header field of a descriptor that a statement attribute stands for.
  [[nodiscard]] std::optional<std::pair<Descriptor*, SQLSMALLINT>> header_field_of(SQLINTEGER identifier);
  [[nodiscard]] Descriptor* chosen_descriptor(SQLPOINTER handle, Descriptor& own) const;

  Connection& connection_;
  Client& client_;
  Wait wait_{diagnostics()};
  Descriptor own_row_buffers_;
  Descriptor own_parameter_buffers_;
  Descriptor result_columns_;
  Descriptor parameter_types_;
  Descriptor* row_buffers_ = &own_row_buffers_;
  Descriptor* parameter_buffers_ = &own_parameter_buffers_;
  SQLULEN timeout_seconds_ = 0;
  SQLULEN max_rows_ = 0;
  bool scan_escapes_ = true;

  std::string text_;
  std::vector<Part> parts_;
  bool columns_known_ = true;
  std::optional<std::vector<Type>> inferred_types_;
  std::optional<Parameters> incomplete_;  // while the application gives values at execution
  std::list<Cursor> results_;             // the first is the current one
};

}  // namespace tenon::odbc

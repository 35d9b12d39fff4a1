#include <array>

#include "connectors/odbc/handle.h"
#include "connectors/remote/secrets.h"
#include "core/names.h"
#include "tools/suite/connection.h"

namespace tenon::tools {
namespace {

using connectors::odbc::Handle;

SQLCHAR* odbc_text(const char* text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text)); }

ValueKind kind_of(SQLSMALLINT type) {
  switch (type) {
    case SQL_BIT: return ValueKind::kBoolean;
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT: return ValueKind::kInteger;
    case SQL_NUMERIC:
    case SQL_DECIMAL: return ValueKind::kDecimal;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE: return ValueKind::kFloat;
    default: return ValueKind::kText;
  }
}

AnswerColumn describe(const Handle& statement, SQLUSMALLINT number) {
  std::array<char, 1024> name{};
  SQLSMALLINT length = 0, type = 0, scale = 0, nullable = 0;
  SQLULEN size = 0;
  statement.check(TENON_ODBC(SQLDescribeCol)(statement.get(), number, odbc_text(name.data()), name.size(), &length,
                                             &type, &size, &scale, &nullable));
  return {name.data(), kind_of(type)};
}

Cell read_cell(const Handle& statement, SQLUSMALLINT number, ValueKind kind) {
  Cell text = statement.get_data(number - 1, SQL_C_CHAR);
  if (kind == ValueKind::kBoolean && (text == "0" || text == "1")) return text == "1" ? "t" : "f";
  return text;
}

Answer read_answer(const Handle& statement) {
  Answer answer;
  SQLSMALLINT width = 0;
  statement.check(TENON_ODBC(SQLNumResultCols)(statement.get(), &width));
  if (width == 0) return answer;
  std::vector<AnswerColumn>& columns = answer.columns.emplace();
  for (SQLSMALLINT i = 0; i < width; ++i) columns.push_back(describe(statement, i + 1));
  while (statement.check(TENON_ODBC(SQLFetch)(statement.get()))) {
    Row& row = answer.rows.emplace_back();
    for (SQLSMALLINT i = 0; i < width; ++i) row.push_back(read_cell(statement, i + 1, columns[i].kind));
  }
  return answer;
}

class OdbcConnection final : public Connection {
 public:
  explicit OdbcConnection(std::string connection_string) : connection_string_(std::move(connection_string)) {
    std::array<char, 256> name{};
    try {
      connection_.check(TENON_ODBC(SQLDriverConnect)(connection_.get(), nullptr, odbc_text(connection_string_.c_str()),
                                                     SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
      connection_.check(TENON_ODBC(SQLGetInfo)(connection_.get(), SQL_DBMS_NAME, name.data(), name.size(), nullptr));
    } catch (const Error& error) {
      throw Error(SqlState::kUnableToConnect, "{}", connectors::mask_secrets(error.message(), connection_string_))
          .hint("Check the connection string; `odbcinst -q -d` lists the installed drivers.");
    }
    product_ = ascii_lower(name.data());
    if (product_ == "microsoft sql server") product_ = "mssql";
  }

  Answer run(const std::string& sql) override {
    try {
      const Handle statement(SQL_HANDLE_STMT, connection_.get());
      statement.check(TENON_ODBC(SQLExecDirect)(statement.get(), odbc_text(sql.c_str()), SQL_NTS));
      Answer answer = read_answer(statement);
      while (statement.check(TENON_ODBC(SQLMoreResults)(statement.get()))) answer = read_answer(statement);
      return answer;
    } catch (const Error& error) {
      // Other messages are about the suite's own text, and must stay as they are to be compared.
      const std::string state(error.state().code().substr(0, 2));
      if (state != "08" && state != "28") return {.error = error};
      return {.error = Error(error.state(), "{}", connectors::mask_secrets(error.message(), connection_string_))};
    }
  }

  [[nodiscard]] bool answers_to(std::string_view name) const override {
    return name == product_ || (product_ == "tenon" && name == "postgresql");
  }

 private:
  std::string connection_string_;
  Handle environment_{SQL_HANDLE_ENV, SQL_NULL_HANDLE};
  Handle connection_{SQL_HANDLE_DBC, environment_.get()};
  std::string product_;
};

}  // namespace

std::unique_ptr<Connection> connect_odbc(const std::string& connection_string) {
  return std::make_unique<OdbcConnection>(connection_string);
}

}  // namespace tenon::tools

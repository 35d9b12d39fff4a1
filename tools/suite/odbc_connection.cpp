#include <dlfcn.h>
#include <sql.h>
#include <sqlext.h>

#include <array>

#include "core/names.h"
#include "tools/suite/connection.h"
#include "tools/suite/secrets.h"

namespace tenon::tools {
namespace {

void* manager_function(const char* name) {
  static void* const manager = dlopen("libodbc.so.2", RTLD_NOW);
  void* function = manager != nullptr ? dlsym(manager, name) : nullptr;
  if (function == nullptr) {
    throw Error(SqlState::kUnableToConnect, "cannot load {} from libodbc.so.2", name).hint("Install unixODBC.");
  }
  return function;
}

// One of the driver manager's functions, looked up on first use.
#define TENON_ODBC(name)                                                                     \
  [] {                                                                                       \
    static const auto function = reinterpret_cast<decltype(&name)>(manager_function(#name)); \
    return function;                                                                         \
  }()

SQLCHAR* odbc_text(const char* text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text)); }

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
    if (!SQL_SUCCEEDED(TENON_ODBC(SQLAllocHandle)(type, parent, &handle_))) {
      throw Error(SqlState::kConnectionFailure, "the ODBC driver refused a new handle");
    }
    if (type == SQL_HANDLE_ENV) {
      check(TENON_ODBC(SQLSetEnvAttr)(handle_, SQL_ATTR_ODBC_VERSION, reinterpret_cast<SQLPOINTER>(SQL_OV_ODBC3), 0));
    }
  }
  ~Handle() {
    if (type_ == SQL_HANDLE_DBC) TENON_ODBC(SQLDisconnect)(handle_);
    TENON_ODBC(SQLFreeHandle)(type_, handle_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] SQLHANDLE get() const { return handle_; }

  // False for SQL_NO_DATA; throws the first diagnostic of a failed call.
  bool check(SQLRETURN status) const {
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) return status != SQL_NO_DATA;
    std::array<char, 6> state{"XX000"};
    std::array<char, 4096> message{"the ODBC call failed without a diagnostic"};
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    TENON_ODBC(SQLGetDiagRec)
    (type_, handle_, 1, odbc_text(state.data()), &native, odbc_text(message.data()), message.size(), &length);
    throw Error(SqlState(state.data()), "{}", without_vendors(message.data()));
  }

 private:
  // ODBC puts the names of the components before a message, as in "[unixODBC][Tenon]".
  static std::string_view without_vendors(std::string_view message) {
    while (message.starts_with('[') && message.find(']') != std::string_view::npos) {
      message.remove_prefix(message.find(']') + 1);
    }
    return message.substr(message.starts_with(' ') ? 1 : 0);
  }

  SQLSMALLINT type_;
  SQLHANDLE handle_ = SQL_NULL_HANDLE;
};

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
  std::string text;
  std::array<char, 4096> piece;
  SQLLEN length = 0;
  while (statement.check(
      TENON_ODBC(SQLGetData)(statement.get(), number, SQL_C_CHAR, piece.data(), piece.size(), &length))) {
    if (length == SQL_NULL_DATA) return std::nullopt;
    const bool is_last = length != SQL_NO_TOTAL && length < std::ssize(piece);
    text.append(piece.data(), is_last ? length : piece.size() - 1);
    if (is_last) break;
  }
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
      throw Error(SqlState::kUnableToConnect, "{}", mask_secrets(error.message(), connection_string_))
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
      return {.error = Error(error.state(), "{}", mask_secrets(error.message(), connection_string_))};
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

#include "tests/odbc_driver/calls/harness.h"

#include <boost/nowide/utf/convert.hpp>

namespace tenon::calls {

using boost::nowide::utf::convert_string;

std::string outcome(SQLRETURN code, SQLSMALLINT type, SQLHANDLE handle) {
  if (code == SQL_SUCCESS) return "ok";
  if (code == SQL_NO_DATA) return "no data";
  if (code == SQL_NEED_DATA) return "need data";
  const std::string state(6, '\0');
  const std::string message(500, '\0');
  SQLGetDiagRec(type, handle, 1, narrow(state), nullptr, narrow(message), 500, nullptr);
  UNSCOPED_INFO(message.c_str());
  return (code == SQL_SUCCESS_WITH_INFO ? "warning " : "") + state.substr(0, 5);
}

Link::Link(SQLULEN version) {
  SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &environment_);
  SQLSetEnvAttr(environment_, SQL_ATTR_ODBC_VERSION, reinterpret_cast<void*>(version), 0);
  SQLAllocHandle(SQL_HANDLE_DBC, environment_, &handle);
}

Link::~Link() {
  SQLDisconnect(handle);
  SQLFreeHandle(SQL_HANDLE_DBC, handle);
  SQLFreeHandle(SQL_HANDLE_ENV, environment_);
}

std::string Link::open(const std::string& keys) const {
  const char* more = std::getenv("TENON_KEYS");
  const std::string text = fmt::format("Driver=" TENON_DRIVER ";{};{}", keys, more != nullptr ? more : "");
  return call(SQLDriverConnect, nullptr, narrow(text), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT);
}

SQLUINTEGER Link::mask(SQLUSMALLINT info_type) const {
  SQLUINTEGER answer = 0;
  REQUIRE(call(SQLGetInfo, info_type, &answer, 0, nullptr) == "ok");
  return answer;
}

Database::Database(SQLULEN version) : Link(version) {
  REQUIRE(open() == "ok");
  const Query setup(
      *this, fmt::format("CREATE TEMP TABLE n AS SELECT CAST(i AS bigint) AS i FROM generate_series(1, {}) AS s (i)",
                         kNumbers));
}

std::string Query::run(const std::string& text) const {
  SQLFreeStmt(handle, SQL_CLOSE);
  std::u16string wide = convert_string<char16_t>(text.data(), text.data() + text.size());
  return call(SQLExecDirectW, reinterpret_cast<SQLWCHAR*>(wide.data()), SQL_NTS);
}

std::string Query::text(SQLUSMALLINT column) const {
  std::array<char16_t, 200> wide{};
  SQLLEN length = 0;
  if (std::string got = call(SQLGetData, column, SQL_C_WCHAR, wide.data(), sizeof(wide), &length); got != "ok")
    return got;
  return length == SQL_NULL_DATA ? "NULL" : convert_string<char>(wide.data(), wide.data() + length / 2);
}

std::string Query::next() const {
  const std::string fetched = fetch();
  return fetched == "ok" ? text(1) : fetched;
}

Lines Query::rows(std::vector<SQLUSMALLINT> columns) const {
  SQLSMALLINT count = 0;
  if (columns.empty()) SQLNumResultCols(handle, &count);
  for (SQLSMALLINT column = 1; column <= count; ++column) columns.push_back(column);
  Lines lines;
  std::string fetched;
  while ((fetched = fetch()) == "ok") {
    std::string line;
    for (const SQLUSMALLINT column : columns) line += '|' + text(column);
    lines.push_back(line.substr(1));
  }
  if (fetched != "no data") lines.push_back(fetched);
  SQLFreeStmt(handle, SQL_CLOSE);
  return lines;
}

std::string Query::select(const std::string& list) const {
  const std::string ran = run("SELECT " + list);
  return ran == "ok" ? rows().at(0) : ran;
}

void prove(SQLUSMALLINT info_type, const std::vector<Example>& examples, const std::string& before,
           const std::string& after) {
  const Database database;
  const Query query(database);
  SQLUINTEGER proved = 0;
  for (const Example& example : examples) {
    CAPTURE(example.sql);
    CHECK(query.select(before + example.sql + after) == example.answer);
    proved |= example.bit;
  }
  CHECK(database.mask(info_type) == proved);
}

}  // namespace tenon::calls

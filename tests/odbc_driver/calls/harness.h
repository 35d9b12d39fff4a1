// The tests in this folder call the driver's C interface, with a real engine behind it. On Linux the calls pass through
// unixODBC; on Windows they go straight to the DLL. TENON_KEYS holds further connection keys, such as a service's.
#pragma once

#include <fmt/core.h>

#include <array>
#include <catch2/catch.hpp>

#include "odbc_driver/odbc.h"

namespace tenon::calls {

using Lines = std::vector<std::string>;

inline constexpr int kNumbers = 10'000;

// ODBC's functions take text that they only read by a pointer that is not const.
inline SQLCHAR* narrow(const std::string& text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.data())); }
inline SQLCHAR* narrow(const char* text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text)); }

// "ok", "no data", "need data", or the first SQLSTATE, after "warning " if it is one.
std::string outcome(SQLRETURN code, SQLSMALLINT type, SQLHANDLE handle);

// A connection handle that is not yet open.
class Link {
 public:
  explicit Link(SQLULEN version = SQL_OV_ODBC3_80);
  ~Link();

  template <typename Function, typename... Arguments>
  std::string call(Function function, Arguments... arguments) const {
    return outcome(function(handle, arguments...), SQL_HANDLE_DBC, handle);
  }
  // `keys` outrank TENON_KEYS.
  std::string open(const std::string& keys = "") const;
  SQLUINTEGER mask(SQLUSMALLINT info_type) const;

  SQLHDBC handle = nullptr;

 private:
  SQLHENV environment_ = nullptr;
};

// An open connection on which the table n has the numbers from 1 in its column i.
struct Database : Link {
  explicit Database(SQLULEN version = SQL_OV_ODBC3_80);
};

struct Query {
  explicit Query(const Link& link) { SQLAllocHandle(SQL_HANDLE_STMT, link.handle, &handle); }
  Query(const Link& link, const std::string& text) : Query(link) { REQUIRE(run(text) == "ok"); }
  ~Query() { SQLFreeHandle(SQL_HANDLE_STMT, handle); }

  template <typename Function, typename... Arguments>
  std::string call(Function function, Arguments... arguments) const {
    return outcome(function(handle, arguments...), SQL_HANDLE_STMT, handle);
  }
  std::string run(const std::string& text) const;
  std::string set(SQLINTEGER attribute, void* value) const { return call(SQLSetStmtAttr, attribute, value, 0); }
  std::string set(SQLINTEGER attribute, SQLULEN value) const { return set(attribute, reinterpret_cast<void*>(value)); }
  std::string fetch() const { return call(SQLFetch); }
  // Of the current row; NULL is that word.
  std::string text(SQLUSMALLINT column) const;
  // The first column of the next row, or else how the fetch ended.
  std::string next() const;
  // The remaining rows, each as these columns, or all, between bars. It closes the cursor.
  Lines rows(std::vector<SQLUSMALLINT> columns = {}) const;
  // The first row of `SELECT list`, or else the SQLSTATE.
  std::string select(const std::string& list) const;

  SQLHSTMT handle = nullptr;
};

struct Example {
  SQLUINTEGER bit;
  std::string sql;
  std::string answer;
};

// The examples' bits must be exactly those that SQLGetInfo gives. `before` and `after` wrap each, to make a select
// list.
void prove(SQLUSMALLINT info_type, const std::vector<Example>& examples, const std::string& before = "",
           const std::string& after = "");

}  // namespace tenon::calls

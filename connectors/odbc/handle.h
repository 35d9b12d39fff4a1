// The driver manager's handles, as owners that throw Error. Text is UTF-16, the one form that drivers agree on.
#pragma once

#include <sql.h>
#include <sqlext.h>

#include <string>

#include "core/error.h"
#include "core/shared_library.h"

#define TENON_ODBC(name) TENON_LOADED("libodbc.so.2", name)

namespace tenon::connectors::odbc {

class WideText {
 public:
  explicit WideText(std::string_view utf8);
  [[nodiscard]] SQLWCHAR* data() { return reinterpret_cast<SQLWCHAR*>(units_.data()); }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(units_.data()), 2 * units_.size()};
  }

 private:
  std::u16string units_;
};
// Throws 22021 for half a surrogate pair.
void append_utf8(std::string& out, std::string_view utf16_bytes);

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent);
  ~Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] SQLHANDLE get() const { return handle_; }
  // False for SQL_NO_DATA. Throws the first diagnostic of a failed call.
  bool check(SQLRETURN status) const;
  [[nodiscard]] Error last_error() const;

  // Of a statement's current row: a whole value, in the C type's bytes. Nothing for NULL.
  [[nodiscard]] std::optional<std::string> get_data(size_t column, SQLSMALLINT c_type) const;
  // The same as UTF-8, and empty for NULL.
  [[nodiscard]] std::string text(size_t column) const;
  [[nodiscard]] bool fetch() const { return check(TENON_ODBC(SQLFetch)(handle_)); }
  void set_attribute(SQLINTEGER attribute, uintptr_t value) const;

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

}  // namespace tenon::connectors::odbc

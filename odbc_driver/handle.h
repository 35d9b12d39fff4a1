// What every ODBC handle has: its diagnostics, and the lock that a call on it holds.
#pragma once

#include <mutex>
#include <vector>

#include "odbc_driver/odbc.h"

namespace tenon::odbc {

struct Diagnostic {
  SqlState state;
  std::string text;
  SQLLEN row;
  SQLINTEGER column;
};

class Diagnostics {
 public:
  void clear() { records_.clear(); }
  // `row` counts within the rowset or the parameter array, and like `column` from 1.
  void add(const Error& error, SQLLEN row = SQL_NO_ROW_NUMBER, SQLINTEGER column = SQL_NO_COLUMN_NUMBER);
  [[nodiscard]] const std::vector<Diagnostic>& records() const { return records_; }

 private:
  std::vector<Diagnostic> records_;
};

// A connection, its statements and their descriptors share one mutex.
class Handle {
 public:
  explicit Handle(std::mutex& mutex) : mutex_(mutex) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] std::mutex& mutex() const { return mutex_; }
  [[nodiscard]] Diagnostics& diagnostics() { return diagnostics_; }
  [[nodiscard]] SQLHANDLE opaque() { return this; }

  template <typename T = Handle>
  [[nodiscard]] static T& from(SQLHANDLE opaque) {
    return *static_cast<T*>(static_cast<Handle*>(opaque));
  }

 protected:
  ~Handle() = default;

 private:
  std::mutex& mutex_;
  Diagnostics diagnostics_;
};

}  // namespace tenon::odbc

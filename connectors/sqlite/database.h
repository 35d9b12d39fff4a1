// SQLite's connections and statements, as owners that throw Error.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "core/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tenon::connectors::sqlite {

enum class StorageClass : uint8_t { kInteger = 1, kFloat, kText, kBlob, kNull };

// For one thread at a time.
class Database {
 public:
  enum class Access : uint8_t { kRead, kWrite, kWriteExisting };

  // kWrite creates a missing file. `description` is for messages: `SQLite file "dept.db"`.
  // Several threads may use one that `is_shared`. It stops when the statement that the calling thread works for does.
  Database(const std::filesystem::path& path, Access access, std::string description, bool is_shared = false);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  [[nodiscard]] const std::string& description() const { return description_; }
  // Goes on with the file that is now at `path`, which must exist. No statement or transaction may be open.
  void reopen(const std::filesystem::path& path);
  // Any number of statements, without parameters.
  void execute(const std::string& script);
  [[nodiscard]] bool is_in_transaction() const;
  // Never throws.
  void roll_back();
  // Asked now and then while a statement runs or waits for a lock. True makes it throw 57014.
  void stop_when(std::function<bool()> is_due) {
    if (!is_shared_) is_due_ = std::move(is_due);
  }
  // A function of SQL from text to text, which leaves any other value as it is. Its Error fails the statement.
  using TextFunction = std::function<std::string(std::string_view)>;
  void define(const std::string& name, TextFunction function);

 private:
  friend class Statement;
  void install_handlers();
  [[nodiscard]] bool is_due() const;
  [[nodiscard]] Error last_error() const;

  std::string description_;
  bool is_shared_;
  sqlite3* handle_ = nullptr;
  std::function<bool()> is_due_;
  mutable std::exception_ptr raised_;  // by a TextFunction
};

class Statement {
 public:
  template <typename... Parameters>
  Statement(Database& database, const std::string& sql, const Parameters&... parameters) : database_(database) {
    prepare(sql);
    (bind(parameters), ...);
  }

  // Each binds the next parameter.
  void bind(int64_t value);
  void bind(double value);
  void bind(std::string_view text);
  void bind_blob(std::string_view bytes);
  void bind_null();
  // Runs a statement that writes, counts its rows, and readies it for the next parameters. `returned` is called while
  // it stands on each row of its RETURNING.
  uint64_t change_rows(const std::function<void()>& returned = nullptr);
  // False after the last row.
  bool step();

  [[nodiscard]] int column_count() const;
  // Ask for a column's class before its value, which may convert it.
  [[nodiscard]] StorageClass storage_class(int column) const;
  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  // These two are valid until the next step.
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] std::string_view blob(int column) const;
  [[nodiscard]] std::string string(int column) const { return std::string(text(column)); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };
  void prepare(const std::string& sql);
  void check(int status) const;

  Database& database_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
  int bound_ = 0;
};

// The first column of the first row, or 0.
[[nodiscard]] int64_t query_integer(Database& database, const std::string& sql);

}  // namespace tenon::connectors::sqlite

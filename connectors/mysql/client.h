// MariaDB Connector/C, as owners that throw Error.
#pragma once

#include <mariadb/mysql.h>

#include <atomic>

#include "connectors/mysql/session.h"
#include "connectors/remote/server.h"
#include "core/charge.h"
#include "core/shared_library.h"

#define MARIADB(name) TENON_LOADED("libmariadb.so.3", name)

namespace tenon::connectors::mysql {

class Client {
 public:
  // A brief one has no settings, and waits only a moment for an answer.
  explicit Client(remote::Login login, bool is_brief = false);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Counts the rows that it changed.
  uint64_t execute(const std::string& sql);
  [[nodiscard]] remote::QueryRunner asker();
  [[nodiscard]] AskApart connector() const;
  [[nodiscard]] int major_version() const;
  // The library's buffer, which only grows.
  [[nodiscard]] size_t buffer_bytes() const { return connection_->net.max_packet; }
  void interrupt() noexcept;

 private:
  friend class Rows;
  [[nodiscard]] Error last_error() const;

  remote::Login login_;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_;
  std::string session_name_;
  std::atomic<bool> is_shut_ = false;
  int socket_ = -1;  // a duplicate, which the library cannot close under another thread
};

// A query's rows, read as they arrive. Leaving some unread ends the connection.
class Rows {
 public:
  // A statement without a result has no rows.
  Rows(Client& client, const std::string& sql);
  ~Rows();
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  [[nodiscard]] std::span<const MYSQL_FIELD> fields() const { return fields_; }
  // False after the last row.
  bool next();
  [[nodiscard]] bool is_null(size_t field) const { return row_[field] == nullptr; }
  [[nodiscard]] std::string_view text(size_t field) const { return {row_[field], lengths_[field]}; }
  [[nodiscard]] std::string text_of(std::string_view field_name) const;

 private:
  Client& client_;
  MYSQL_RES* result_ = nullptr;
  std::span<const MYSQL_FIELD> fields_;
  MYSQL_ROW row_ = nullptr;
  const unsigned long* lengths_ = nullptr;
  bool has_ended_ = false;
  Charge buffer_{"a row of MySQL"};
};

}  // namespace tenon::connectors::mysql

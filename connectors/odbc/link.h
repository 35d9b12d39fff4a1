// One connection through the driver manager, and its statements.
#pragma once

#include <mutex>

#include "connectors/odbc/handle.h"
#include "connectors/remote/server.h"

namespace tenon::connectors::odbc {

using Statement = std::shared_ptr<const Handle>;

class Link {
 public:
  explicit Link(const remote::Login& login);

  [[nodiscard]] const Handle& handle() const { return connection_; }
  [[nodiscard]] Statement new_statement();
  Statement run(const std::string& sql);
  [[nodiscard]] remote::QueryRunner asker();
  // From any thread: cancels the newest statement.
  void cancel() noexcept;

 private:
  Handle environment_{SQL_HANDLE_ENV, nullptr};
  Handle connection_{SQL_HANDLE_DBC, environment_.get()};
  std::mutex mutex_;
  SQLHANDLE running_ = nullptr;
};

[[nodiscard]] size_t column_count(const Handle& statement);

}  // namespace tenon::connectors::odbc

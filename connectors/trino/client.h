// Trino's client protocol: a statement is posted, and each page of its result names the next.
#pragma once

#include "connectors/remote/server.h"
#include "connectors/trino/page.h"
#include "io/http/request.h"

namespace tenon::connectors::trino {

class Client {
 public:
  explicit Client(const remote::Login& login);

  // Tries again, for retry_timeout, while a gateway or Trino asks for that, or a page does not arrive whole.
  [[nodiscard]] std::string request(http::Method method, const std::string& url, std::string_view body = {});
  [[nodiscard]] const std::string& statement_url() const { return statement_url_; }
  // From any thread. Requests then throw 57014, but a DELETE is brief and is still sent.
  void interrupt() noexcept { is_interrupted_ = true; }

 private:
  [[nodiscard]] http::Response send(http::Method method, const std::string& url, std::string_view body) const;
  void pause(std::chrono::milliseconds time) const;
  void check_interrupt() const;

  std::string statement_url_;
  std::string origin_;
  http::Request common_;
  std::chrono::seconds retry_timeout_;
  std::atomic<bool> is_interrupted_ = false;
};

// One that is left before its end is cancelled.
class Statement {
 public:
  // Without `columns`, the rows are dropped.
  Statement(Client& client, const std::string& sql, std::optional<std::vector<Column>> columns = std::nullopt);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  // No rows only when the statement has ended well.
  [[nodiscard]] Batch next();
  Statement& finish();

  [[nodiscard]] const std::vector<ResultColumn>& result_columns() const { return result_columns_; }
  [[nodiscard]] uint64_t update_count() const { return update_count_; }

 private:
  void take(std::string json);

  Client& client_;
  std::optional<std::vector<Column>> wanted_;
  std::string next_uri_;
  std::deque<Batch> rows_;
  std::vector<ResultColumn> result_columns_;
  uint64_t update_count_ = 0;
};

[[nodiscard]] std::chrono::seconds retry_timeout(const Options& options);

}  // namespace tenon::connectors::trino

// Trino's client protocol: a statement is posted, and each page of its result names the next.
#pragma once

#include "connectors/trino/http.h"
#include "connectors/trino/page.h"

namespace tenon::connectors::trino {

class Client {
 public:
  explicit Client(const remote::Login& login);

  // Tries again, for retry_timeout, while a gateway or Trino asks for that, or a page does not arrive whole.
  [[nodiscard]] std::string request(Http::Method method, const std::string& url, std::string_view body = {});
  [[nodiscard]] const std::string& statement_url() const { return statement_url_; }
  void interrupt() noexcept { http_.interrupt(); }

 private:
  Http http_;
  std::string statement_url_;
  std::string origin_;
  std::vector<std::string> headers_;
  std::chrono::seconds retry_timeout_;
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

// libpq, as an owner that throws Error.
#pragma once

#include "connectors/remote/server.h"

struct pg_conn;
struct pg_result;
struct pg_cancel;

namespace tenon::connectors::postgres {

class Result {
 public:
  explicit Result(pg_result* result);

  [[nodiscard]] int rows() const;
  [[nodiscard]] int columns() const;
  [[nodiscard]] std::string text(int row, int column) const;
  [[nodiscard]] bool is_true(int row, int column) const { return text(row, column) == "t"; }
  [[nodiscard]] std::string column_name(int column) const;
  [[nodiscard]] uint32_t column_type(int column) const;
  [[nodiscard]] int column_modifier(int column) const;
  [[nodiscard]] uint64_t affected_rows() const;

 private:
  std::shared_ptr<pg_result> result_;
};

class Client {
 public:
  explicit Client(const remote::Login& login);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] int server_version() const;
  [[nodiscard]] std::string parameter(const char* name) const;
  [[nodiscard]] bool is_in_failed_transaction() const;
  // One Result for each statement. It returns early where a COPY starts.
  std::vector<Result> execute(const std::string& statements);
  // The same, under the settings that fix how values are written and read as text.
  std::vector<Result> execute_with_settings(const std::string& statements);
  remote::TextRows ask(const std::string& statements);
  // The next message of COPY TO, valid until the next call. Empty once the statement has ended well.
  [[nodiscard]] std::string_view next_copy_data();
  [[nodiscard]] size_t longest_message() const { return longest_message_; }
  // Sends all the data of COPY FROM.
  Result finish_copy(std::string_view data);
  void interrupt() noexcept;

 private:
  std::vector<Result> read_results();
  [[nodiscard]] Error lost() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::unique_ptr<pg_cancel, void (*)(pg_cancel*)> cancel_;
  std::unique_ptr<char, void (*)(void*)> copy_data_;
  int64_t longest_message_ = 0;
  int socket_ = -1;  // a duplicate, which libpq cannot close under another thread
};

}  // namespace tenon::connectors::postgres

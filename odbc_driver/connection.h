// The environment and connection handles.
#pragma once

#include <list>

#include "odbc_driver/descriptor.h"
#include "odbc_driver/wait.h"

namespace tenon::odbc {

class Statement;

class Environment : public Handle {
 public:
  Environment() : Handle(own_mutex_) {}

  [[nodiscard]] int32_t version() const { return version_; }
  void set_version(int32_t version) { version_ = version; }

 private:
  std::mutex own_mutex_;
  int32_t version_ = SQL_OV_ODBC3;
};

class Connection : public Handle {
 public:
  explicit Connection(const Environment& environment);
  ~Connection();

  // `wide` says which kind of function the application called.
  void connect(const wire::NamedValues& keys, bool wide);
  // Frees the statements and descriptors too. It cannot fail.
  void disconnect();

  // Throws 08003 before connect().
  [[nodiscard]] Client& client();
  [[nodiscard]] const std::list<Statement>& statements() const { return statements_; }
  [[nodiscard]] const ConnectOptions& options() const { return options_; }
  [[nodiscard]] const TypeStyle& style() const { return style_; }

  Statement& add_statement();
  void remove(const Statement& statement);
  Descriptor& add_descriptor();
  void remove(const Descriptor& descriptor);

  // With autocommit off, makes sure that a transaction is open.
  void begin_if_due(Wait& wait);
  void end_transaction(SQLSMALLINT completion);

  [[nodiscard]] Field attribute(SQLINTEGER identifier) const;
  // All but SQL_ATTR_CURRENT_CATALOG.
  void set_attribute(SQLINTEGER identifier, SQLPOINTER value);

 private:
  void set_isolation(SQLUINTEGER level);
  // For a pool's next user.
  void reset();
  void set_for_statements(SQLINTEGER identifier, SQLPOINTER value);

  std::mutex own_mutex_;
  ConnectOptions options_;
  TypeStyle style_;
  bool autocommit_ = true;
  SQLUINTEGER isolation_ = SQL_TXN_READ_COMMITTED;
  SQLUINTEGER login_seconds_ = 0;
  SQLUINTEGER request_seconds_ = 0;  // for what is not a statement
  SQLPOINTER dialog_owner_ = nullptr;
  std::map<SQLINTEGER, SQLPOINTER> statement_defaults_;
  size_t statements_made_ = 0;
  std::unique_ptr<Client> client_;
  std::list<Descriptor> descriptors_;
  std::list<Statement> statements_;
};

}  // namespace tenon::odbc

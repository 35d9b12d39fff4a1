#include "connectors/odbc/link.h"

#include "core/names.h"

namespace tenon::connectors::odbc {
namespace {

std::string connection_string(const remote::Login& login) {
  std::string text = login.options.at("connection");
  const auto add = [&](std::string_view key, const std::optional<std::string>& value) {
    if (!value) return;
    const bool is_plain = value->find_first_of(";{} ") == std::string::npos;
    text += fmt::format("{}{}={}", text.ends_with(';') ? "" : ";", key,
                        is_plain ? *value : "{" + enquote(*value, '}').substr(1));
  };
  add("UID", find_option(login.options, "user"));
  add("PWD", login.password);
  return text;
}

}  // namespace

Link::Link(const remote::Login& login) {
  connection_.set_attribute(SQL_ATTR_LOGIN_TIMEOUT, login.connect_timeout.count());
  const auto connect = TENON_ODBC(SQLDriverConnectW);
  if (!SQL_SUCCEEDED(connect(connection_.get(), nullptr, WideText(connection_string(login)).data(), SQL_NTS, nullptr, 0,
                             nullptr, SQL_DRIVER_NOPROMPT))) {
    throw Error(SqlState::kUnableToConnect, "{}", connection_.last_error().message());
  }
}

Statement Link::new_statement() {
  Statement statement(new Handle(SQL_HANDLE_STMT, connection_.get()), [this](const Handle* ended) {
    const std::unique_ptr<const Handle> owner(ended);
    const std::scoped_lock lock(mutex_);
    running_ = nullptr;
  });
  const std::scoped_lock lock(mutex_);
  running_ = statement->get();
  return statement;
}

Statement Link::run(const std::string& sql) {
  Statement statement = new_statement();
  statement->check(TENON_ODBC(SQLExecDirectW)(statement->get(), WideText(sql).data(), SQL_NTS));
  return statement;
}

remote::QueryRunner Link::asker() {
  return [this](const std::string& sql) {
    const Statement statement = run(sql);
    remote::TextRows texts;
    do {
      texts.clear();
      for (const size_t count = column_count(*statement); count > 0 && statement->fetch();) {
        texts.emplace_back();
        for (size_t i = 0; i < count; ++i) texts.back().push_back(statement->text(i));
      }
    } while (statement->check(TENON_ODBC(SQLMoreResults)(statement->get())));
    return texts;
  };
}

void Link::cancel() noexcept {
  const std::scoped_lock lock(mutex_);
  if (running_ != nullptr) TENON_ODBC(SQLCancel)(running_);
}

size_t column_count(const Handle& statement) {
  SQLSMALLINT count = 0;
  statement.check(TENON_ODBC(SQLNumResultCols)(statement.get(), &count));
  return count;
}

}  // namespace tenon::connectors::odbc

#include "odbc_driver/connection.h"

#include "odbc_driver/statement.h"

namespace tenon::odbc {

Connection::Connection(const Environment& environment)
    : Handle(own_mutex_), style_{.odbc2 = environment.version() == SQL_OV_ODBC2} {}

Connection::~Connection() = default;

void Connection::connect(const wire::NamedValues& keys, bool wide) {
  if (client_) throw Error(SqlState("08002"), "the connection is already open");
  options_ = resolve_options(keys, diagnostics());
  style_.wide = wide;
  style_.text_size = options_.text_size;
  wire::Deadline deadline;
  if (login_seconds_ > 0) deadline = Wait::Clock::now() + std::chrono::seconds(login_seconds_);
  const auto open = [&](Endpoint endpoint) {
    if (options_.service) options_.service->password.reset();
    endpoint.startup.insert(endpoint.startup.end(), options_.session_settings.begin(), options_.session_settings.end());
    Link link = log_in(endpoint, deadline);
    Wait wait(diagnostics());
    client_ =
        std::make_unique<Client>(std::move(endpoint), std::move(link), wait,
                                 Error(kLinkFailure, "the connection to the engine is lost").hint("Connect again."));
  };
  try {
    if (options_.service) {
      open(service_endpoint(*options_.service));
    } else {
      open_private_engine(options_.engine, deadline, open);
    }
  } catch (const wire::TimedOut&) {
    throw Error(kTimedOut, "the login timeout has expired").hint("Raise SQL_ATTR_LOGIN_TIMEOUT, or set it to 0.");
  } catch (const wire::ConnectionLost& cause) {
    throw Error(SqlState::kUnableToConnect, "{}", cause.message());
  }
}

void Connection::disconnect() {
  statements_.clear();
  descriptors_.clear();
  client_.reset();
}

Client& Connection::client() {
  if (!client_) throw Error(kNotConnected, "the connection is not open");
  return *client_;
}

Statement& Connection::add_statement() {
  Statement& statement = statements_.emplace_back(*this, ++statements_made_);
  for (const auto& [identifier, value] : statement_defaults_) statement.set_attribute(identifier, value);
  statement.diagnostics().clear();
  return statement;
}

void Connection::remove(const Statement& statement) {
  statements_.remove_if([&](const Statement& candidate) { return &candidate == &statement; });
}

Descriptor& Connection::add_descriptor() { return descriptors_.emplace_back(*this, Descriptor::Kind::kAllocated); }

void Connection::remove(const Descriptor& descriptor) {
  if (descriptor.kind() != Descriptor::Kind::kAllocated) {
    throw Error(kAutomaticDescriptor, "a statement's own descriptor cannot be freed");
  }
  for (Statement& statement : statements_) statement.release(descriptor);
  descriptors_.remove_if([&](const Descriptor& candidate) { return &candidate == &descriptor; });
}

// An application that only reads need not roll back after an error.
void Connection::begin_if_due(Wait& wait) {
  if (autocommit_) return;
  if (client().has_failed_transaction() && client().may_begin_again()) client().command("ROLLBACK", wait);
  if (!client().in_transaction())
    client().begin_transaction(isolation_ == SQL_TXN_REPEATABLE_READ ? " ISOLATION LEVEL REPEATABLE READ" : "", wait);
}

void Connection::end_transaction(SQLSMALLINT completion) {
  if (autocommit_ || !client().in_transaction()) return;
  Wait wait(diagnostics());
  wait.begin(request_seconds_);
  const bool is_lost = client().has_failed_transaction() && !client().may_begin_again();
  try {
    client().command(completion == SQL_COMMIT ? "COMMIT" : "ROLLBACK", wait);
  } catch (const Error& error) {
    if (error.state() == kTimedOut) throw Error(SqlState("HYT01"), "the connection timeout has expired");
    throw;
  }
  if (is_lost && completion == SQL_COMMIT)
    throw Error(SqlState("25S03"), "the transaction is rolled back, because one of its statements has failed");
}

void Connection::set_isolation(SQLUINTEGER level) {
  if (client_ && client().in_transaction() && !client().may_begin_again())
    throw Error(SqlState("HY011"), "the isolation cannot be changed inside a transaction");
  if (level == SQL_TXN_SERIALIZABLE) throw not_implemented("SQL_TXN_SERIALIZABLE");
  if (level != SQL_TXN_READ_UNCOMMITTED && level != SQL_TXN_READ_COMMITTED && level != SQL_TXN_REPEATABLE_READ)
    throw Error(kBadAttributeValue, "{} is no level of isolation", level);
  if (client_) end_transaction(SQL_ROLLBACK);
  // As in PostgreSQL, the lowest level is the next one.
  isolation_ = std::max<SQLUINTEGER>(level, SQL_TXN_READ_COMMITTED);
}

void Connection::reset() {
  Wait wait(diagnostics());
  wait.begin(request_seconds_);
  if (client().in_transaction()) client().command("ROLLBACK", wait);
  isolation_ = SQL_TXN_READ_COMMITTED;
  client().command("DISCARD ALL", wait);
  autocommit_ = true;
  request_seconds_ = 0;
  statement_defaults_.clear();
}

void Connection::set_for_statements(SQLINTEGER identifier, SQLPOINTER value) {
  if (identifier == SQL_ROWSET_SIZE && value == nullptr) throw Error(kBadAttributeValue, "a rowset cannot be empty");
  if (identifier == SQL_CURSOR_TYPE) static_cast<void>(is_static_cursor(as_integer(value), diagnostics()));
  for (Statement& statement : statements_) statement.set_attribute(identifier, value);
  statement_defaults_[identifier] = value;
}

Field Connection::attribute(SQLINTEGER identifier) const {
  const auto number = [](SQLULEN value) { return static_cast<int32_t>(value); };
  switch (identifier) {
    case SQL_ATTR_AUTOCOMMIT: return number(autocommit_ ? SQL_AUTOCOMMIT_ON : SQL_AUTOCOMMIT_OFF);
    case SQL_ATTR_CONNECTION_DEAD: return number(!client_ || client_->is_lost() ? SQL_CD_TRUE : SQL_CD_FALSE);
    case SQL_ATTR_CURRENT_CATALOG: return std::string(kCatalogName);
    case SQL_ATTR_ACCESS_MODE: return number(SQL_MODE_READ_WRITE);
    case SQL_ATTR_TXN_ISOLATION: return number(isolation_);
    case SQL_ATTR_LOGIN_TIMEOUT: return number(login_seconds_);
    case SQL_ATTR_CONNECTION_TIMEOUT: return number(request_seconds_);
    case SQL_ATTR_QUIET_MODE: return dialog_owner_;
    case SQL_ATTR_METADATA_ID: {
      const auto found = statement_defaults_.find(identifier);
      return number(found == statement_defaults_.end() ? SQL_FALSE : as_integer(found->second));
    }
    case SQL_ATTR_ASYNC_DBC_FUNCTIONS_ENABLE:
    case SQL_ATTR_AUTO_IPD: return number(0);
    case SQL_ATTR_ASYNC_ENABLE: return int64_t{SQL_ASYNC_ENABLE_OFF};
    default: throw not_implemented(fmt::format("connection attribute {}", identifier));
  }
}

void Connection::set_attribute(SQLINTEGER identifier, SQLPOINTER value) {
  const auto number = as_integer<SQLUINTEGER>(value);
  const auto keep = [&](std::string_view name, SQLULEN only) {
    if (number != only) diagnostics().add({kOptionChanged, "{} is not supported, and stays at {}", name, only});
  };
  switch (identifier) {
    case SQL_ATTR_AUTOCOMMIT:
      if (number != SQL_AUTOCOMMIT_OFF && client_) end_transaction(SQL_COMMIT);
      autocommit_ = number != SQL_AUTOCOMMIT_OFF;
      return;
    case SQL_ATTR_ACCESS_MODE: return keep("SQL_ATTR_ACCESS_MODE", SQL_MODE_READ_WRITE);
    case SQL_ATTR_TXN_ISOLATION: return set_isolation(number);
    case SQL_ATTR_LOGIN_TIMEOUT: login_seconds_ = number; return;
    case SQL_ATTR_CONNECTION_TIMEOUT: request_seconds_ = number; return;
    case SQL_ATTR_QUIET_MODE: dialog_owner_ = value; return;
    case SQL_ATTR_RESET_CONNECTION: return reset();
    // ODBC 2 sets its statement options on a connection too.
    case SQL_ATTR_METADATA_ID:
    case SQL_QUERY_TIMEOUT:
    case SQL_MAX_ROWS:
    case SQL_NOSCAN:
    case SQL_BIND_TYPE:
    case SQL_CURSOR_TYPE:
    case SQL_ROWSET_SIZE:
    case SQL_RETRIEVE_DATA: return set_for_statements(identifier, value);
    case SQL_CONCURRENCY: return keep("SQL_CONCURRENCY", SQL_CONCUR_READ_ONLY);
    case SQL_MAX_LENGTH: return keep("SQL_MAX_LENGTH", 0);
    case SQL_ATTR_ASYNC_DBC_FUNCTIONS_ENABLE:
    case SQL_ATTR_ASYNC_ENABLE:
      if (number == 0) return;
      [[fallthrough]];
    default: throw not_implemented(fmt::format("connection attribute {}", identifier));
  }
}

}  // namespace tenon::odbc

#include "odbc_driver/connection.h"

#include "odbc_driver/statement.h"

namespace tenon::odbc {

Connection::Connection(const Environment& environment)
    : Handle(own_mutex_), style_{.odbc2 = environment.version() == SQL_OV_ODBC2} {}

Connection::~Connection() = default;

void Connection::connect(wire::NamedValues keys, bool wide) {
  options_ = resolve_options(std::move(keys), diagnostics());
  style_.wide = wide;
  style_.text_size = options_.text_size;
  Wait wait(diagnostics());
  client_ = std::make_unique<Client>(PrivateEngine::acquire(options_.engine), options_.session_settings, wait);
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

Statement& Connection::add_statement() { return statements_.emplace_back(*this); }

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

void Connection::begin_if_due(Wait& wait) {
  if (!autocommit_ && !client().in_transaction()) client().command("BEGIN", wait);
}

void Connection::end_transaction(SQLSMALLINT completion) {
  if (autocommit_ || !client().in_transaction()) return;
  Wait wait(diagnostics());
  try {
    client().command(completion == SQL_COMMIT ? "COMMIT" : "ROLLBACK", wait);
  } catch (const Error& error) {
    if (error.state() != SqlState::kFeatureNotSupported) throw;
    throw Error(kNotImplemented, "{}", error.message()).detail("{}", error.detail()).hint("{}", error.hint());
  }
}

Field Connection::attribute(SQLINTEGER identifier) const {
  const auto number = [](SQLULEN value) { return static_cast<int32_t>(value); };
  switch (identifier) {
    case SQL_ATTR_AUTOCOMMIT: return number(autocommit_ ? SQL_AUTOCOMMIT_ON : SQL_AUTOCOMMIT_OFF);
    case SQL_ATTR_CONNECTION_DEAD: return number(!client_ || client_->is_lost() ? SQL_CD_TRUE : SQL_CD_FALSE);
    case SQL_ATTR_CURRENT_CATALOG: return std::string(kCatalogName);
    case SQL_ATTR_ACCESS_MODE: return number(SQL_MODE_READ_WRITE);
    case SQL_ATTR_TXN_ISOLATION: return number(SQL_TXN_READ_UNCOMMITTED);
    case SQL_ATTR_LOGIN_TIMEOUT:
    case SQL_ATTR_CONNECTION_TIMEOUT:
    case SQL_ATTR_METADATA_ID:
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
    case SQL_ATTR_TXN_ISOLATION: return keep("SQL_ATTR_TXN_ISOLATION", SQL_TXN_READ_UNCOMMITTED);
    case SQL_ATTR_LOGIN_TIMEOUT: return keep("SQL_ATTR_LOGIN_TIMEOUT", 0);
    case SQL_ATTR_CONNECTION_TIMEOUT: return keep("SQL_ATTR_CONNECTION_TIMEOUT", 0);
    case SQL_ATTR_QUIET_MODE: return;  // the driver has no dialogs
    case SQL_ATTR_METADATA_ID:
    case SQL_ATTR_ASYNC_ENABLE:
      if (number == 0) return;
      [[fallthrough]];
    default: throw not_implemented(fmt::format("connection attribute {}", identifier));
  }
}

}  // namespace tenon::odbc

#include "connectors/mysql/client.h"

#include <fcntl.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connectors/mysql/tls_gate.h"
#include "connectors/remote/row_memory.h"
#include "connectors/remote/sql_wrapper.h"
#include "core/names.h"

namespace tenon::connectors::mysql {
namespace {

MYSQL* new_handle() {
  // It is not thread-safe, and mysql_init would call it.
  static const int kStatus = MARIADB(mysql_server_init)(0, nullptr, nullptr);
  MYSQL* handle = kStatus == 0 ? MARIADB(mysql_init)(nullptr) : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

void set_options(MYSQL* handle, const remote::Login& login, bool is_brief) {
  const auto set = [&](mysql_option option, const void* value) {
    TENON_CHECK(MARIADB(mysql_options)(handle, option, value) == 0);
  };
  const unsigned timeout = (is_brief ? kBriefTimeout : login.connect_timeout).count();
  const unsigned off = 0;
  const my_bool on = 1;
  set(MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
  set(MYSQL_OPT_LOCAL_INFILE, &off);  // or the server could ask for any file
  if (is_brief) set(MYSQL_OPT_READ_TIMEOUT, &timeout);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  // Otherwise localhost means the default socket, whatever the port.
  const unsigned protocol = login.options.contains("socket") ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  if (login.options.contains("socket") || login.options.contains("port")) set(MYSQL_OPT_PROTOCOL, &protocol);
  const std::string mode = remote::tls_mode(login.options);
  if (mode == "disable" || mode == "allow") return;
  set(MYSQL_OPT_SSL_ENFORCE, &on);
  if (mode != "prefer") require_tls_before_login(handle);
  if (mode.starts_with("verify")) set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
  for (const auto& [name, option] :
       {std::pair("sslrootcert", MYSQL_OPT_SSL_CA), {"sslcert", MYSQL_OPT_SSL_CERT}, {"sslkey", MYSQL_OPT_SSL_KEY}}) {
    if (const std::optional<std::string> path = find_option(login.options, name)) set(option, path->c_str());
  }
}

}  // namespace

Client::Client(remote::Login login, bool is_brief)
    : login_(std::move(login)), connection_(new_handle(), MARIADB(mysql_close)) {
  MYSQL* handle = connection_.get();
  set_options(handle, login_, is_brief);
  const auto option = [&](const char* name) {
    const auto found = login_.options.find(name);
    return found == login_.options.end() ? nullptr : found->second.c_str();
  };
  const unsigned port = std::stoi(find_option(login_.options, "port").value_or("0"));
  if (MARIADB(mysql_real_connect)(handle, option("host"), option("user"),
                                  login_.password ? login_.password->c_str() : nullptr, option("dbname"), port,
                                  option("socket"), 0) == nullptr) {
    if (was_refused_for_tls(handle)) {
      throw Error(SqlState::kUnableToConnect, "it does not offer TLS, which sslmode '{}' needs",
                  remote::tls_mode(login_.options));
    }
    throw Error(SqlState::kUnableToConnect, "{}", MARIADB(mysql_error)(handle));
  }
  if (!is_brief) {
    execute("SET NAMES utf8mb4");
    session_name_ = start_session(asker());
  }
  socket_ = fcntl(MARIADB(mysql_get_socket)(handle), F_DUPFD_CLOEXEC, 0);
}

Client::~Client() { close(socket_); }

Error Client::last_error() const {
  const unsigned number = MARIADB(mysql_errno)(connection_.get());
  // Within a result, the library reports a packet that it has refused as a lost connection. A lost one has the mark 2.
  if (number == CR_NET_PACKET_TOO_LARGE || (number == CR_SERVER_LOST && connection_->net.error == 1))
    return remote::value_too_long();
  SqlState state(MARIADB(mysql_sqlstate)(connection_.get()));
  if (state.code() == "HY000" || state.code() == "01000") state = SqlState::kSourceError;
  if (number == ER_NO_DEFAULT_FOR_FIELD || number == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD ||
      number == WARN_DATA_TRUNCATED)
    state = SqlState::kDataException;
  if (number == ER_NO_SUCH_TABLE) state = SqlState::kUndefinedTable;
  if (number == ER_BAD_FIELD_ERROR) state = SqlState::kUndefinedColumn;
  if (number == ER_TABLE_EXISTS_ERROR) state = SqlState::kDuplicateTable;
  if (number == ER_TABLEACCESS_DENIED_ERROR || number == ER_COLUMNACCESS_DENIED_ERROR)
    state = SqlState::kInsufficientPrivilege;
  if (number == ER_CHECKREAD) state = SqlState::kSerializationFailure;
  if (number == ER_DUP_ENTRY) state = SqlState::kUniqueViolation;
  if (number == CR_SERVER_GONE_ERROR || number == CR_SERVER_LOST) state = SqlState::kConnectionFailure;
  return {state, "{}", MARIADB(mysql_error)(connection_.get())};
}

uint64_t Client::execute(const std::string& sql) {
  // The library refuses a longer packet before it makes room for it. Its option is read only when connecting.
  connection_->net.max_packet_size = std::max(remote::longest_value(), sql.size() + kKilobyte);
  if (MARIADB(mysql_real_query)(connection_.get(), sql.data(), sql.size()) != 0) throw last_error();
  return MARIADB(mysql_affected_rows)(connection_.get());
}

int Client::major_version() const {
  return static_cast<int>(MARIADB(mysql_get_server_version)(connection_.get()) / 10000);
}

remote::QueryRunner Client::asker() {
  return [this](const std::string& sql) {
    remote::TextRows texts;
    for (Rows rows(*this, sql); rows.next();) {
      texts.emplace_back();
      for (size_t i = 0; i < rows.fields().size(); ++i) texts.back().emplace_back(rows.text(i));
    }
    return texts;
  };
}

AskApart Client::connector() const {
  return [this] {
    return [other = std::make_shared<Client>(login_, true)](const std::string& sql) { return other->asker()(sql); };
  };
}

// A session that has been hung up on is mostly gone, and not worth a search.
void Client::interrupt() noexcept {
  kill_session(connector(), session_name_, is_shut_ ? 1 : kKillTries);
  shutdown(socket_, SHUT_RDWR);
}

Rows::Rows(Client& client, const std::string& sql) : client_(client) {
  client.execute(sql);
  has_ended_ = MARIADB(mysql_field_count)(client.connection_.get()) == 0;
  if (has_ended_) return;
  result_ = MARIADB(mysql_use_result)(client.connection_.get());
  if (result_ == nullptr) throw client.last_error();
  fields_ = {MARIADB(mysql_fetch_fields)(result_), MARIADB(mysql_num_fields)(result_)};
}

Rows::~Rows() {
  // Freeing a result first reads the rest of it.
  if (!has_ended_) {
    client_.is_shut_ = true;
    shutdown(client_.socket_, SHUT_RDWR);
  }
  MARIADB(mysql_free_result)(result_);
}

bool Rows::next() {
  row_ = has_ended_ ? nullptr : MARIADB(mysql_fetch_row)(result_);
  has_ended_ = row_ == nullptr;
  if (has_ended_ && MARIADB(mysql_errno)(client_.connection_.get()) != 0) throw client_.last_error();
  if (client_.buffer_bytes() > remote::kLongestUsualRow) buffer_.resize(client_.buffer_bytes());
  if (!has_ended_) lengths_ = MARIADB(mysql_fetch_lengths)(result_);
  return !has_ended_;
}

std::string Rows::text_of(std::string_view field_name) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (equal_ignoring_case(fields_[i].name, field_name) && !is_null(i)) return std::string(text(i));
  }
  return "";
}

}  // namespace tenon::connectors::mysql

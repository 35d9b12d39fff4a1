#include "connectors/mysql/client.h"

#include <fcntl.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connectors/remote/sql_wrapper.h"
#include "connectors/shared_library.h"
#include "core/names.h"

#define MARIADB(name) TENON_LOADED("libmariadb.so.3", name)

namespace tenon::connectors::mysql {
namespace {

MYSQL* new_handle() {
  // It is not thread-safe, and mysql_init would call it.
  static const int kStatus = MARIADB(mysql_server_init)(0, nullptr, nullptr);
  MYSQL* handle = kStatus == 0 ? MARIADB(mysql_init)(nullptr) : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

void set_options(MYSQL* handle, const remote::Login& login) {
  const auto set = [&](mysql_option option, const void* value) {
    TENON_CHECK(MARIADB(mysql_options)(handle, option, value) == 0);
  };
  const unsigned timeout = login.connect_timeout.count();
  const unsigned off = 0;
  const my_bool on = 1;
  const size_t longest_row = 1024 * kMegabyte;
  set(MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
  set(MYSQL_OPT_LOCAL_INFILE, &off);  // or the server could ask for any file
  set(MYSQL_OPT_MAX_ALLOWED_PACKET, &longest_row);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  // Otherwise localhost means the default socket, whatever the port.
  const unsigned protocol = login.options.contains("socket") ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  if (login.options.contains("socket") || login.options.contains("port")) set(MYSQL_OPT_PROTOCOL, &protocol);
  const std::string mode = remote::tls_mode(login.options);
  if (mode == "disable" || mode == "allow") return;
  set(MYSQL_OPT_SSL_ENFORCE, &on);
  if (mode.starts_with("verify")) set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
  for (const auto& [name, option] :
       {std::pair("sslrootcert", MYSQL_OPT_SSL_CA), {"sslcert", MYSQL_OPT_SSL_CERT}, {"sslkey", MYSQL_OPT_SSL_KEY}}) {
    if (const std::optional<std::string> path = find_option(login.options, name)) set(option, path->c_str());
  }
}

}  // namespace

Client::Client(remote::Login login) : login_(std::move(login)), connection_(new_handle(), MARIADB(mysql_close)) {
  MYSQL* handle = connection_.get();
  set_options(handle, login_);
  const auto option = [&](const char* name) {
    const auto found = login_.options.find(name);
    return found == login_.options.end() ? nullptr : found->second.c_str();
  };
  const unsigned port = std::stoi(find_option(login_.options, "port").value_or("0"));
  if (MARIADB(mysql_real_connect)(handle, option("host"), option("user"),
                                  login_.password ? login_.password->c_str() : nullptr, option("dbname"), port,
                                  option("socket"), 0) == nullptr) {
    throw Error(SqlState::kUnableToConnect, "{}", MARIADB(mysql_error)(handle));
  }
  // Despite its option's name, the library goes on without TLS where the server has none.
  const std::string mode = remote::tls_mode(login_.options);
  if ((mode == "require" || mode.starts_with("verify")) && MARIADB(mysql_get_ssl_cipher)(handle) == nullptr) {
    throw Error(SqlState::kUnableToConnect, "it does not offer TLS, which sslmode '{}' needs", mode);
  }
  // The server must wait for a slow reader, refuse what it would have to change, and read literals as they are written.
  execute(
      "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES', autocommit = 1, sql_select_limit = "
      "18446744073709551615, "
      "sql_auto_is_null = 0, max_sort_length = 1024, net_write_timeout = 86400");
  thread_id_ = MARIADB(mysql_thread_id)(handle);
  socket_ = fcntl(MARIADB(mysql_get_socket)(handle), F_DUPFD_CLOEXEC, 0);
}

Client::~Client() { close(socket_); }

Error Client::last_error() const {
  const unsigned number = MARIADB(mysql_errno)(connection_.get());
  SqlState state(MARIADB(mysql_sqlstate)(connection_.get()));
  if (state.code() == "HY000" || state.code() == "01000") state = SqlState::kSourceError;
  if (number == ER_NO_DEFAULT_FOR_FIELD || number == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD ||
      number == WARN_DATA_TRUNCATED)
    state = SqlState::kDataException;
  if (number == ER_NO_SUCH_TABLE) state = SqlState::kUndefinedTable;
  if (number == ER_BAD_FIELD_ERROR) state = SqlState::kUndefinedColumn;
  if (number == ER_TABLE_EXISTS_ERROR) state = SqlState::kDuplicateTable;
  if (number == ER_DUP_ENTRY) state = SqlState::kUniqueViolation;
  if (number == CR_SERVER_GONE_ERROR || number == CR_SERVER_LOST) state = SqlState::kConnectionFailure;
  return {state, "{}", MARIADB(mysql_error)(connection_.get())};
}

uint64_t Client::execute(const std::string& sql) {
  if (MARIADB(mysql_real_query)(connection_.get(), sql.data(), sql.size()) != 0) throw last_error();
  return MARIADB(mysql_affected_rows)(connection_.get());
}

void Client::interrupt() noexcept {
  shutdown(socket_, SHUT_RDWR);
  try {
    remote::Login brief = login_;
    brief.connect_timeout = std::chrono::seconds(1);
    Client(brief).execute(fmt::format("KILL {}", thread_id_));
  } catch (const std::exception&) {
    // The server stops by itself when it next writes.
  }
}

Rows::Rows(Client& client, const std::string& sql) : client_(client) {
  client.execute(sql);
  result_ = MARIADB(mysql_use_result)(client.connection_.get());
  if (result_ == nullptr) throw client.last_error();
  fields_ = {MARIADB(mysql_fetch_fields)(result_), MARIADB(mysql_num_fields)(result_)};
}

Rows::~Rows() {
  // Freeing a result first reads the rest of it.
  if (!has_ended_) shutdown(client_.socket_, SHUT_RDWR);
  MARIADB(mysql_free_result)(result_);
}

bool Rows::next() {
  row_ = has_ended_ ? nullptr : MARIADB(mysql_fetch_row)(result_);
  has_ended_ = row_ == nullptr;
  if (has_ended_ && MARIADB(mysql_errno)(client_.connection_.get()) != 0) throw client_.last_error();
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

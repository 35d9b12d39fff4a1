#include "connectors/postgres/client.h"

#include <fcntl.h>
#include <postgresql/libpq-fe.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "connectors/postgres/session.h"
#include "connectors/remote/sql_wrapper.h"
#include "core/shared_library.h"

#define LIBPQ(name) TENON_LOADED("libpq.so.5", name)

namespace tenon::connectors::postgres {
namespace {

PGconn* connect_to(const remote::Login& login) {
  Options settings{{"client_encoding", "UTF8"},
                   {"fallback_application_name", "tenon"},
                   {"connect_timeout", std::to_string(login.connect_timeout.count())}};
  for (const char* name : {"host", "port", "dbname", "user", "sslrootcert", "sslcert", "sslkey"}) {
    if (const std::optional<std::string> value = find_option(login.options, name)) settings[name] = *value;
  }
  if (login.options.contains("sslmode")) settings["sslmode"] = remote::tls_mode(login.options);
  if (login.password) settings["password"] = *login.password;
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  return LIBPQ(PQconnectdbParams)(names.data(), values.data(), 0);
}

}  // namespace

Result::Result(pg_result* result) : result_(result, LIBPQ(PQclear)) {}

int Result::rows() const { return LIBPQ(PQntuples)(result_.get()); }

int Result::columns() const { return LIBPQ(PQnfields)(result_.get()); }

std::string Result::text(int row, int column) const {
  TENON_CHECK(row < rows() && column < columns());
  return LIBPQ(PQgetvalue)(result_.get(), row, column);
}

std::string Result::column_name(int column) const { return LIBPQ(PQfname)(result_.get(), column); }

uint32_t Result::column_type(int column) const { return LIBPQ(PQftype)(result_.get(), column); }

int Result::column_modifier(int column) const { return LIBPQ(PQfmod)(result_.get(), column); }

uint64_t Result::affected_rows() const { return std::strtoull(LIBPQ(PQcmdTuples)(result_.get()), nullptr, 10); }

Client::Client(const remote::Login& login)
    : connection_(connect_to(login), LIBPQ(PQfinish)),
      cancel_(nullptr, LIBPQ(PQfreeCancel)),
      copy_data_(nullptr, LIBPQ(PQfreemem)) {
  if (LIBPQ(PQstatus)(connection_.get()) != CONNECTION_OK) {
    throw Error(SqlState::kUnableToConnect, "{}", LIBPQ(PQerrorMessage)(connection_.get()));
  }
  const PQnoticeProcessor ignore = [](void* /*state*/, const char* /*notice*/) {};
  LIBPQ(PQsetNoticeProcessor)(connection_.get(), ignore, nullptr);
  cancel_.reset(LIBPQ(PQgetCancel)(connection_.get()));
  socket_ = fcntl(LIBPQ(PQsocket)(connection_.get()), F_DUPFD_CLOEXEC, 0);
}

Client::~Client() { close(socket_); }

int Client::server_version() const { return LIBPQ(PQserverVersion)(connection_.get()); }

std::string Client::parameter(const char* name) const {
  const char* value = LIBPQ(PQparameterStatus)(connection_.get(), name);
  return value != nullptr ? value : "";
}

bool Client::is_in_failed_transaction() const {
  return LIBPQ(PQtransactionStatus)(connection_.get()) == PQTRANS_INERROR;
}

Error Client::lost() const {
  return Error(SqlState::kConnectionFailure, "the connection was lost")
      .detail("{}", LIBPQ(PQerrorMessage)(connection_.get()));
}

std::vector<Result> Client::read_results() {
  std::vector<Result> results;
  std::optional<Error> failure;
  while (PGresult* result = LIBPQ(PQgetResult)(connection_.get())) {
    results.emplace_back(result);
    const ExecStatusType status = LIBPQ(PQresultStatus)(result);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) break;
    if (failure || (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)) continue;
    const auto field = [&](int code) {
      const char* text = LIBPQ(PQresultErrorField)(result, code);
      return std::string_view(text != nullptr ? text : "");
    };
    failure = field(PG_DIAG_SQLSTATE).empty()
                  ? lost()
                  : Error(SqlState(field(PG_DIAG_SQLSTATE)), "{}", field(PG_DIAG_MESSAGE_PRIMARY))
                        .detail("{}", field(PG_DIAG_MESSAGE_DETAIL));
    if (LIBPQ(PQstatus)(connection_.get()) != CONNECTION_OK) break;
  }
  if (failure) throw with_guard_explained(*failure);
  if (results.empty()) throw lost();
  return results;
}

std::vector<Result> Client::execute(const std::string& statements) {
  if (LIBPQ(PQsendQuery)(connection_.get(), statements.c_str()) == 0) throw lost();
  return read_results();
}

// They last only for the transaction, because a pooler may then give the server's session to another client.
std::vector<Result> Client::execute_with_settings(const std::string& statements) {
  constexpr int kSettings = 4;
  std::vector<Result> results = execute(
      "SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = 'UTC'; "
      "SET LOCAL extra_float_digits = 3; " +
      statements);
  results.erase(results.begin(), results.begin() + kSettings);
  return results;
}

remote::TextRows Client::ask(const std::string& statements) {
  const Result last = execute(statements).back();
  remote::TextRows rows(last.rows());
  for (int row = 0; row < last.rows(); ++row) {
    for (int column = 0; column < last.columns(); ++column) rows[row].push_back(last.text(row, column));
  }
  return rows;
}

std::string_view Client::next_copy_data() {
  copy_data_.reset();
  char* data = nullptr;
  const int size = LIBPQ(PQgetCopyData)(connection_.get(), &data, 0);
  copy_data_.reset(data);
  longest_message_ = std::max<int64_t>(longest_message_, size);
  if (size > 0) return {data, static_cast<size_t>(size)};
  if (size != -1) throw lost();
  read_results();
  return {};
}

Result Client::finish_copy(std::string_view data) {
  if (LIBPQ(PQputCopyData)(connection_.get(), data.data(), static_cast<int>(data.size())) != 1 ||
      LIBPQ(PQputCopyEnd)(connection_.get(), nullptr) != 1) {
    throw lost();
  }
  return read_results().back();
}

// PQcancel waits without limit for a server that hangs, so it gets a thread that can be left behind.
void Client::interrupt() noexcept {
  constexpr std::chrono::seconds kPatience{1};
  try {
    if (cancel_) {
      std::packaged_task<void()> request([cancel = std::move(cancel_)] {
        std::array<char, 256> ignored{};
        LIBPQ(PQcancel)(cancel.get(), ignored.data(), ignored.size());
      });
      const std::future<void> sent = request.get_future();
      std::thread(std::move(request)).detach();
      sent.wait_for(kPatience);
    }
  } catch (const std::exception&) {
    // There is no memory or thread for it. The server stops by itself when it next writes.
  }
  shutdown(socket_, SHUT_RDWR);
}

}  // namespace tenon::connectors::postgres

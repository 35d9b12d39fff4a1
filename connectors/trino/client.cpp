#include "connectors/trino/client.h"

#include "core/parse.h"
#include "io/http/exchange.h"
#include "io/http/url.h"

namespace tenon::connectors::trino {
namespace {

using namespace std::chrono_literals;

bool asks_for_retry(long status) { return status == 429 || (status >= 502 && status <= 504); }

Error refusal(const std::string& origin, const http::Response& response) {
  constexpr long kUnauthorized = 401;
  constexpr long kForbidden = 403;
  const bool is_login = response.status == kUnauthorized || response.status == kForbidden;
  // Trino's own refusals are a line of plain text.
  const std::string_view body = trim_blanks(response.body);
  const bool is_plain = !body.empty() && !body.starts_with('<');
  return Error(is_login ? SqlState::kInvalidAuthorization : SqlState::kConnectionFailure,
               "the Trino cluster at {} answered HTTP {}{}{:.200}", origin, response.status, is_plain ? ": " : "",
               is_plain ? body.substr(0, body.find('\n')) : "")
      .hint("{}", is_login                          ? "Check the options user, and password or token."
                  : asks_for_retry(response.status) ? "It did not recover within the option retry_timeout."
                                                    : "");
}

}  // namespace

std::chrono::seconds retry_timeout(const Options& options) {
  constexpr int64_t kDefault = 30;
  constexpr int64_t kDay = 86'400;
  return std::chrono::seconds(remote::number_option(options, "retry_timeout", 0, kDay, kDefault));
}

Client::Client(const remote::Login& login)
    : statement_url_(login.options.at("url")),
      origin_(http::origin_of(statement_url_).value()),
      // Without these capabilities, times lose their microseconds, and a NUMBER is said to be a varchar.
      common_{.headers = {"X-Trino-Source: tenon", "X-Trino-Time-Zone: UTC",
                          "X-Trino-Client-Capabilities: PARAMETRIC_DATETIME,NUMBER",
                          "Content-Type: text/plain; charset=utf-8", "Expect:"},
              .follows_redirects = false,
              // Trino's protocol has its own rules for that.
              .is_repeatable = false,
              .connect_timeout = login.connect_timeout,
              // Trino answers within a few seconds, if only to say that it has no rows yet.
              .longest_silence = 120s},
      retry_timeout_(retry_timeout(login.options)) {
  if (login.password && login.password->find_first_of("\r\n") != std::string::npos)
    throw Error(SqlState::kInvalidParameterValue, "the password or token holds a line break");
  statement_url_.erase(statement_url_.find_last_not_of('/') + 1);
  statement_url_ += "/v1/statement";
  for (const auto& [option, header] : {std::pair("user", "User"), {"catalog", "Catalog"}, {"schema", "Schema"}}) {
    if (const std::optional<std::string> value = find_option(login.options, option))
      common_.headers.push_back(fmt::format("X-Trino-{}: {}", header, *value));
  }
  if (!login.options.contains("user") && !login.password) common_.headers.emplace_back("X-Trino-User: tenon");
  const auto option = [&](std::string_view name) { return find_option(login.options, name).value_or(""); };
  common_.tls = {option("sslrootcert"), option("sslcert"), option("sslkey")};
  if (login.options.contains("token") || login.options.contains("token_env")) {
    common_.credentials.bearer_token = login.password.value_or("");
  } else {
    common_.credentials = {.user = option("user"), .password = login.password};
  }
}

void Client::check_interrupt() const {
  if (is_interrupted_) throw Error(SqlState::kQueryCanceled, "the query was stopped");
}

void Client::pause(std::chrono::milliseconds time) const {
  for (; time > 0ms; time -= 10ms) {
    check_interrupt();
    std::this_thread::sleep_for(10ms);
  }
}

http::Response Client::send(http::Method method, const std::string& url, std::string_view body) const {
  const std::string origin = http::origin_of(url).value();
  const bool is_delete = method == http::Method::kDelete;
  const auto check = [&] {
    if (!is_delete) check_interrupt();
  };
  http::Request request = common_;
  request.method = method;
  request.url = url;
  request.shown = "the Trino cluster at " + origin;
  request.body = body;
  if (origin != origin_) request.credentials = {};
  if (is_delete) request.timeout = 2s;
  check();
  return std::move(http::Exchange(std::move(request)).wait(check));
}

// Any request can be repeated: a posted statement starts only when its first page is asked for, and a page is kept
// until the next one is.
std::string Client::request(http::Method method, const std::string& url, std::string_view body) {
  const std::optional<std::string> origin = http::origin_of(url);
  if (!origin || (origin_.starts_with("https") && !origin->starts_with("https"))) {
    throw Error(SqlState::kProtocolViolation, "the Trino cluster at {} gave a next page that is not at an {} address",
                origin_, origin_.starts_with("https") ? "HTTPS" : "HTTP")
        .hint("Behind a load balancer, Trino needs http-server.process-forwarded=true.");
  }
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> end;
  const auto has_time_for = [&](std::chrono::milliseconds wait) {
    if (!end) end = Clock::now() + retry_timeout_;
    return Clock::now() + wait <= *end;
  };
  for (std::chrono::milliseconds backoff = 50ms;; backoff = std::min<std::chrono::milliseconds>(2 * backoff, 1s)) {
    http::Response response;
    try {
      response = send(method, url, body);
    } catch (const Error& error) {
      // A cluster that cannot be reached at all is reported at once.
      if (method != http::Method::kGet || !error.state().code().starts_with("08")) throw;
      if (!has_time_for(backoff)) throw Error(SqlState::kConnectionFailure, "{}", error.message());
      pause(backoff);
      continue;
    }
    if (response.status == 200 || method == http::Method::kDelete) return std::move(response.body);
    const auto wait = std::max<std::chrono::milliseconds>(backoff, response.retry_after);
    if (!asks_for_retry(response.status) || !has_time_for(wait)) throw refusal(*origin, response);
    pause(wait);
  }
}

Statement::Statement(Client& client, const std::string& sql, std::optional<std::vector<Column>> columns)
    : client_(client), wanted_(std::move(columns)) {
  take(client.request(http::Method::kPost, client.statement_url(), sql));
}

Statement::~Statement() {
  try {
    if (!next_uri_.empty()) static_cast<void>(client_.request(http::Method::kDelete, next_uri_));
  } catch (const std::exception&) {
    // Trino ends a query by itself when nobody has asked for it for some minutes.
  }
}

void Statement::take(std::string json) {
  Page page = read_page(std::move(json), wanted_ ? &*wanted_ : nullptr);
  next_uri_ = std::move(page.next_uri);
  if (page.error) throw Error(*page.error);
  rows_ = std::move(page.rows);
  if (page.columns) result_columns_ = *std::move(page.columns);
  update_count_ = page.update_count.value_or(update_count_);
}

Batch Statement::next() {
  while (rows_.empty() && !next_uri_.empty()) take(client_.request(http::Method::kGet, next_uri_));
  if (rows_.empty()) {
    if (wanted_ && result_columns_.empty())
      throw Error(SqlState::kProtocolViolation, "Trino's last page has neither columns nor an error");
    return {};
  }
  Batch batch = std::move(rows_.front());
  rows_.pop_front();
  return batch;
}

Statement& Statement::finish() {
  while (next().size > 0) {
  }
  return *this;
}

}  // namespace tenon::connectors::trino

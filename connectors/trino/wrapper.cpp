#include "connectors/trino/wrapper.h"

#include "connectors/remote/sql_wrapper.h"
#include "connectors/trino/connection.h"
#include "connectors/trino/dialect.h"
#include "connectors/trino/target.h"
#include "core/statement_context.h"
#include "io/http/url.h"

namespace tenon::connectors::trino {
namespace {

constexpr std::string_view kKind = "a Trino";

void check_options(const Options& options) {
  const std::string url = required_option(options, "url", "a Trino server");
  static_cast<void>(required_option(options, "catalog", "a Trino server"));
  static_cast<void>(retry_timeout(options));
  const std::optional<std::string> origin = http::origin_of(url);
  // The value is not shown, as it may hold a password.
  if (!origin || url.find_first_of("?#") != std::string::npos) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"url\" is not like https://host:port")
        .hint("A user, a password and a catalog each have an option of their own.");
  }
  for (const char* name : {"user", "catalog", "schema"}) {
    const std::optional<std::string> value = find_option(options, name);
    if (value && (value->empty() || std::ranges::any_of(*value, [](unsigned char c) { return c < ' '; })))
      throw bad_option(name, *value, "a name on one line");
  }
  const bool has_password = options.contains("password") || options.contains("password_env");
  const bool has_token = options.contains("token") || options.contains("token_env");
  if (has_password && has_token) throw Error(SqlState::kInvalidParameterValue, "give either a password or a token");
  if (has_password) static_cast<void>(required_option(options, "user", "a Trino server with a password"));
  if ((has_password || has_token) && !origin->starts_with("https")) {
    throw Error(SqlState::kInvalidParameterValue, "a password or token is sent to Trino only over TLS")
        .hint("Give a url that starts with https://.");
  }
}

const remote::SqlWrapper& sql_wrapper() {
  static const remote::SqlWrapper kWrapper(
      {kKind,
       {"url", "catalog", "schema", "token", "token_env", "sslrootcert", "sslcert", "sslkey", "retry_timeout"},
       check_options,
       [](const remote::Login& login) { return std::make_unique<Connection>(login); },
       write_table});
  return kWrapper;
}

}  // namespace

const Wrapper& wrapper() { return sql_wrapper(); }

std::shared_ptr<const remote::Server> open_server(const TableDefinition& definition) {
  return sql_wrapper().server_of(definition);
}

std::shared_ptr<const remote::Dialect> dialect_of(std::shared_ptr<const remote::Server> cluster) {
  std::shared_ptr<const remote::Dialect> found = dialect();
  try {
    remote::Lease lease(std::move(cluster), StatementContext::current()->cancellation);
    lease.run([&](remote::Connection& connection) { found = connection.dialect(); });
    lease.release();
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
  }
  return found;
}

bool is_cluster(const remote::Server& server) { return server.kind() == kKind; }

bool is_same_cluster(Options first, Options second) {
  for (Options* options : {&first, &second}) {
    options->erase("catalog");
    options->erase("schema");
  }
  return first == second;
}

}  // namespace tenon::connectors::trino

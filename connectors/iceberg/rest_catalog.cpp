#include "connectors/iceberg/rest_catalog.h"

#include <set>

#include "connectors/lake/faults.h"
#include "connectors/lake/json.h"
#include "connectors/remote/server.h"
#include "core/interrupts.h"
#include "core/parse.h"
#include "io/http/exchange.h"
#include "io/http/url.h"

namespace tenon::connectors::iceberg {
namespace {

constexpr std::string_view kAnswer = "the answer of server";

bool is_on_this_machine(std::string_view origin) {
  origin.remove_prefix(origin.find("://") + 3);
  const std::string_view host = origin.substr(0, origin.starts_with('[') ? origin.find(']') + 1 : origin.find(':'));
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace

std::vector<std::string_view> RestCatalog::option_names() {
  return {"url", "warehouse", "token", "token_env", "sslrootcert", "connect_timeout"};
}

void RestCatalog::check_options(const Options& options) {
  const std::string url = required_option(options, "url", "an Iceberg server");
  const std::optional<std::string> origin = http::origin_of(url);
  // The value is not shown, as it may hold a password.
  if (!origin || url.find_first_of("?#") != std::string::npos) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"url\" is not like https://host:port/path")
        .hint("A token and a warehouse each have an option of their own.");
  }
  static_cast<void>(remote::Login::from(options, false));
  if ((options.contains("token") || options.contains("token_env")) && !origin->starts_with("https") &&
      !is_on_this_machine(*origin)) {
    throw Error(SqlState::kInvalidParameterValue, "a token is sent to another machine only over TLS")
        .hint("Give a url that starts with https://.");
  }
}

RestCatalog::RestCatalog(const TableDefinition& server) : server_(server.server_name) {
  const Options& options = server.server_options;
  const remote::Login login = remote::Login::from(options, true);
  request_.url = required_option(options, "url", "an Iceberg server");
  while (request_.url.ends_with('/')) request_.url.pop_back();
  request_.url += "/v1/";
  request_.shown = fmt::format("server \"{}\"", server_);
  request_.headers = {"Accept: application/json"};
  request_.credentials.bearer_token = login.password.value_or("");
  request_.tls.root_certificate = find_option(options, "sslrootcert").value_or("");
  request_.connect_timeout = login.connect_timeout;
  request_.takes_packed_body = true;

  const std::optional<std::string> warehouse = find_option(options, "warehouse");
  const std::string body = get(warehouse ? "config?warehouse=" + http::percent_encoded(*warehouse) : "config",
                               Error(SqlState::kUnableToConnect, "server \"{}\" has no such catalog", server_)
                                   .hint("Check the options url and warehouse. The url ends before /v1."));
  // Any address or key that it gives is left unused, so that credentials go only where the definition says.
  lake::naming(kAnswer, server_, [&] {
    const lake::Json config = lake::Json::parse(body);
    for (const lake::Json settings : {config["defaults"], config["overrides"]}) {
      if (const lake::Json prefix = settings["prefix"]) prefix_ = prefix.string();
      if (const lake::Json separator = settings["namespace-separator"])
        separator_ = http::percent_encoded(http::percent_decoded(separator.string()));
    }
  });
  if (!prefix_.empty() && !prefix_.ends_with('/')) prefix_ += '/';
}

Error RestCatalog::failure(const http::Response& response) const {
  constexpr size_t kLongestMessage = 500;
  std::string message;
  try {
    message = lake::Json::parse(response.body)["error"]["message"].string();
  } catch (const Error&) {
    // The status must do.
  }
  const std::string& token = request_.credentials.bearer_token;
  for (size_t at = 0; !token.empty() && (at = message.find(token, at)) != std::string::npos; at += 3)
    message.replace(at, token.size(), "***");
  message.resize(std::min(message.size(), kLongestMessage));
  message.resize(std::min(message.size(), find_invalid_utf8(message)));
  const bool is_refusal = response.status == 401 || response.status == 403 || response.status == 419;
  const SqlState state = response.status == 403 ? SqlState::kInsufficientPrivilege
                         : is_refusal           ? SqlState::kInvalidAuthorization
                                                : SqlState::kSourceError;
  return Error(state, "server \"{}\" answered with the HTTP status {}", server_, response.status)
      .detail("{}", message)
      .hint("{}",
            is_refusal ? "Check the token that the option token_env or token gives." : "Check the catalog's log.");
}

std::string RestCatalog::get(const std::string& path, const Error& missing) const {
  http::Request request = request_;
  request.url += path;
  http::Response response = http::send(std::move(request));
  if (response.status == 404) throw Error(missing);
  if (!response.is_success()) throw failure(response);
  return std::move(response.body);
}

std::string RestCatalog::tables_path(std::string_view schema) const {
  std::string path = prefix_ + "namespaces/";
  for (size_t dot = 0; (dot = schema.find('.')) != std::string_view::npos; schema.remove_prefix(dot + 1))
    path += http::percent_encoded(schema.substr(0, dot)) + separator_;
  return path + http::percent_encoded(schema) + "/tables";
}

std::vector<std::string> RestCatalog::list_tables(std::string_view schema) const {
  const Error missing =
      Error(SqlState::kInvalidSchemaName, "schema \"{}\" is not present on server \"{}\"", schema, server_)
          .hint("A name with capitals or dots needs double quotes.");
  std::set<std::string> names;
  std::set<std::string> pages;
  std::string page;
  do {
    check_interrupts();
    const std::string body =
        get(tables_path(schema) + (page.empty() ? "" : "?pageToken=" + http::percent_encoded(page)), missing);
    lake::naming(kAnswer, server_, [&] {
      const lake::Json answer = lake::Json::parse(body);
      for (const lake::Json table : answer["identifiers"].elements()) names.insert(table.required("name").string());
      page = answer["next-page-token"] ? answer["next-page-token"].string() : "";
      if (!pages.insert(page).second)
        throw Error(SqlState::kProtocolViolation, "its pages of tables repeat").hint("Check the catalog's log.");
    });
  } while (!page.empty());
  return {names.begin(), names.end()};
}

std::string RestCatalog::load_table(std::string_view schema, std::string_view table) const {
  const std::string body =
      get(tables_path(schema) + "/" + http::percent_encoded(table),
          Error(SqlState::kUndefinedTable, "table \"{}.{}\" is not present on server \"{}\"", schema, table, server_)
              .hint("Check the options schema_name and table_name."));
  std::string metadata;
  lake::naming(kAnswer, server_, [&] {
    const lake::Json answer = lake::Json::parse(body);
    // Such a catalog may hide rows that the manifests have.
    if (const lake::Json mode = answer["config"]["scan-planning-mode"]; mode && mode.string() == "server")
      throw not_supported("a table whose scan-planning-mode is server");
    metadata = answer.required("metadata").text();
  });
  return metadata;
}

}  // namespace tenon::connectors::iceberg

#include "connectors/rest/options.h"

#include <re2/re2.h>

#include <set>

#include "core/parse.h"
#include "formats/text/options.h"
#include "io/http/url.h"

namespace tenon::connectors::rest {
namespace {

using Kind = Paging::Kind;

int64_t number_option(const Options& options, std::string_view name, int64_t least, int64_t otherwise) {
  constexpr int64_t kGreatest = 1'000'000;
  const std::optional<std::string> text = find_option(options, name);
  int64_t number = otherwise;
  if (text && (parse_integer(*text, number) != Parsed::kOk || number < least || number > kGreatest))
    throw bad_option(name, *text, fmt::format("a whole number from {} to {}", least, kGreatest));
  return number;
}

void require_beside(const Options& options, std::string_view name, bool has_other, std::string_view other) {
  if (options.contains(name) && !has_other)
    throw Error(SqlState::kInvalidParameterValue, "the option \"{}\" needs {}", name, other);
}

bool is_loopback(const std::string& origin) {
  return RE2::FullMatch(origin, R"((?i)http://(localhost|127(\.\d+){3}|\[::1\]):\d+)");
}

http::Credentials parse_credentials(const Options& options, const std::string& origin, bool reads_environment) {
  const bool has_password = options.contains("password") || options.contains("password_env");
  const bool has_token = options.contains("token") || options.contains("token_env");
  if (has_password && has_token) throw Error(SqlState::kInvalidParameterValue, "give either a password or a token");
  if ((has_password || has_token) && !origin.starts_with("https") && !is_loopback(origin)) {
    throw Error(SqlState::kInvalidParameterValue, "a password or token is sent to another machine only over TLS")
        .hint("Give a url that starts with https://.");
  }
  require_beside(options, "user", has_password, "password or password_env");
  require_beside(options, "token_header", has_token, "token or token_env");
  http::Credentials credentials{.password = secret_option(options, "password", reads_environment)};
  if (has_password) credentials.user = required_option(options, "user", "a REST server with a password");
  const std::string token = secret_option(options, "token", reads_environment).value_or("");
  const std::optional<std::string> header = find_option(options, "token_header");
  // The value is not shown, as people put the whole header there.
  if (header && !RE2::FullMatch(*header, R"([\w-]+)")) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"token_header\" is not the name of a header")
        .hint("It must be like X-Api-Key.");
  }
  header ? credentials.headers.push_back(*header + ": " + token) : void(credentials.bearer_token = token);
  return credentials;
}

Paging parse_paging(const Options& options) {
  constexpr std::array<std::pair<std::string_view, Kind>, 4> kWays{{{"next", Kind::kLink},
                                                                    {"cursor", Kind::kCursor},
                                                                    {"page_parameter", Kind::kPageNumber},
                                                                    {"offset_parameter", Kind::kOffset}}};
  Paging paging;
  for (const auto& [name, kind] : kWays) {
    const std::optional<std::string> value = find_option(options, name);
    if (!value) continue;
    if (paging.kind != Kind::kLinkHeader) {
      throw Error(SqlState::kInvalidParameterValue,
                  "give only one of the options next, cursor, page_parameter and offset_parameter");
    }
    if (value->empty() && kind != Kind::kLink) throw bad_option(name, "", "a name");
    paging.kind = value->empty() ? Kind::kNone : kind;
    (paging.counts() ? paging.parameter : paging.path) = *value;
  }
  require_beside(options, "cursor_parameter", paging.kind == Kind::kCursor, "the option cursor");
  require_beside(options, "first_page", paging.kind == Kind::kPageNumber, "the option page_parameter");
  require_beside(options, "has_more", paging.kind != Kind::kNone, "a table with pages");
  for (const std::string_view name : {"cursor_parameter", "has_more"}) {
    if (find_option(options, name) == "") throw bad_option(name, "", "a name");
  }
  if (paging.kind == Kind::kCursor) paging.parameter = find_option(options, "cursor_parameter").value_or("cursor");
  paging.has_more = find_option(options, "has_more").value_or("");
  paging.first_page = number_option(options, "first_page", 0, static_cast<int64_t>(paging.first_page));
  paging.most_pages = number_option(options, "max_pages", 1, static_cast<int64_t>(paging.most_pages));
  return paging;
}

std::vector<Parameter> parse_parameters(const std::string& list) {
  static const std::map<std::string, Comparison> kComparisons{
      {"", Comparison::kEqual},       {"=", Comparison::kEqual},   {"<", Comparison::kLess},
      {"<=", Comparison::kLessEqual}, {">", Comparison::kGreater}, {">=", Comparison::kGreaterEqual}};
  const RE2 item(R"re(\s*(?:"([^"]+)"|([^\s,<=>"]+))\s*(?:(<=|>=|[<=>])\s*([^\s,<=>"]+)\s*)?(?:,|$))re");
  std::vector<Parameter> parameters;
  re2::StringPiece rest(list);
  do {
    std::string quoted;
    std::string bare;
    std::string sign;
    std::string name;
    if (!RE2::Consume(&rest, item, &quoted, &bare, &sign, &name))
      throw bad_option("parameters", list, "a list like 'stage, owner_id = owner, updated >= since'");
    parameters.push_back({quoted + bare, kComparisons.at(sign), name.empty() ? quoted + bare : name});
  } while (!rest.empty());
  return parameters;
}

// A server takes only one of the two values, which could undo what the other asks for.
void refuse_repeated_parameters(const Endpoint& endpoint) {
  std::set<std::string> names;
  const RE2 assignment("[?&]([^=&]*)");
  re2::StringPiece query(endpoint.path);
  for (std::string name; RE2::FindAndConsume(&query, assignment, &name);) names.insert(http::percent_decoded(name));
  const auto add = [&](const std::string& name) {
    if (name.empty() || names.insert(name).second) return;
    throw Error(SqlState::kInvalidParameterValue, "the parameter \"{}\" would be sent twice", name)
        .hint("Name it only once in the table's options.");
  };
  add(endpoint.paging.parameter);
  for (const Parameter& parameter : endpoint.parameters) add(parameter.name);
}

}  // namespace

http::Request parse_server(const Options& options, bool reads_environment) {
  check_option_names(options,
                     {"url", "token", "token_env", "token_header", "user", "password", "password_env", "sslrootcert",
                      "connect_timeout", "query_timeout"},
                     "a REST server");
  http::Request request{.url = as_url_text(required_option(options, "url", "a REST server")),
                        .headers = {"Accept: application/json"},
                        .tls = {find_option(options, "sslrootcert").value_or("")},
                        .takes_packed_body = true};
  const std::optional<std::string> origin = http::origin_of(request.url);
  if (!origin || options.find("url")->second.find_first_of("?#") != std::string::npos) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"url\" is not like https://example.com/api/")
        .hint(
            "A user, a password and a token each have an option of their own, and a query belongs in a table's path.");
  }
  if (!request.url.ends_with('/')) request.url += '/';
  request.credentials = parse_credentials(options, *origin, reads_environment);
  request.connect_timeout =
      std::chrono::seconds(number_option(options, "connect_timeout", 1, request.connect_timeout.count()));
  request.timeout = std::chrono::seconds(number_option(options, "query_timeout", 0, 0));
  // A server may think for as long as it is given.
  request.longest_silence = std::max(request.longest_silence, request.timeout);
  return request;
}

Endpoint parse_endpoint(const Options& options) {
  check_option_names(options,
                     {kPathOption, "records", "next", "cursor", "cursor_parameter", "page_parameter", "first_page",
                      "offset_parameter", "has_more", "max_pages", "parameters", "types", "nulls", "date_order"},
                     "a REST table");
  static_cast<void>(text::parse_options(options));
  const std::string path = required_option(options, kPathOption, "a REST table");
  if (RE2::PartialMatch(path, R"(^\w+://)")) {
    throw Error(SqlState::kInvalidParameterValue, "the option \"path\" of a REST table is a whole URL")
        .hint("Give only what follows the server's url.");
  }
  Endpoint endpoint{as_url_text(path.substr(path.starts_with('/') ? 1 : 0)), find_option(options, "records"),
                    parse_paging(options)};
  if (const std::optional<std::string> list = find_option(options, "parameters"))
    endpoint.parameters = parse_parameters(*list);
  refuse_repeated_parameters(endpoint);
  return endpoint;
}

std::string as_url_text(std::string_view text) { return http::percent_encoded(text, "%/:?[]@!$&'()*+,;="); }

std::string with_parameter(const std::string& url, std::string_view name, std::string_view value) {
  return fmt::format("{}{}{}={}", url, url.find('?') == std::string::npos ? '?' : '&', http::percent_encoded(name),
                     http::percent_encoded(value));
}

}  // namespace tenon::connectors::rest

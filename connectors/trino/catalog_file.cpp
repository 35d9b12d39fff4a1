#include "connectors/trino/catalog_file.h"

#include <re2/re2.h>
#include <utf8proc.h>

#include "connectors/remote/sql_wrapper.h"
#include "core/names.h"
#include "io/http/url.h"

namespace tenon::connectors::trino {
namespace {

// Java reads the file as Latin-1, drops blanks at a value's start, and takes \uXXXX as a unit of UTF-16.
std::string property_text(std::string_view value) {
  constexpr int32_t kFirstOfTwoUnits = 0x10000;
  if (value.find("${ENV:") != std::string_view::npos) throw not_supported("${ENV: in an option that goes to Trino");
  std::string text;
  while (!value.empty()) {
    int32_t code = 0;
    const auto* bytes = reinterpret_cast<const uint8_t*>(value.data());
    value.remove_prefix(std::max<ssize_t>(utf8proc_iterate(bytes, static_cast<ssize_t>(value.size()), &code), 1));
    if (code >= kFirstOfTwoUnits) {
      text += fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + ((code - kFirstOfTwoUnits) >> 10), 0xDC00 + (code & 0x3FF));
    } else {
      text += code > ' ' && code <= '~' && code != '\\' ? std::string(1, static_cast<char>(code))
                                                        : fmt::format("\\u{:04x}", code);
    }
  }
  return text;
}

std::string address_of(const Options& options, std::string_view default_port) {
  const std::string host = find_option(options, "host").value_or("");
  if (!RE2::FullMatch(host, R"([\w.:-]+)")) {
    throw Error(SqlState::kInvalidParameterValue, "Trino needs the option host to be one name or address")
        .hint("A cluster cannot use a Unix socket.");
  }
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]",
                     find_option(options, "port").value_or(std::string(default_port)));
}

std::string postgres_url(const Options& options, const std::string& user) {
  std::string url =
      fmt::format("jdbc:postgresql://{}/{}?sslmode={}", address_of(options, "5432"),
                  http::percent_encoded(find_option(options, "dbname").value_or(user)), remote::tls_mode(options));
  if (const std::optional<std::string> root = find_option(options, "sslrootcert"))
    url += "&sslrootcert=" + http::percent_encoded(*root);
  return url;
}

std::string mysql_url(const Options& options) {
  const std::string mode = remote::tls_mode(options);
  const char* own = mode == "disable" ? "DISABLED" : (mode == "require" ? "REQUIRED" : "PREFERRED");
  return fmt::format("jdbc:mysql://{}?sslMode={}", address_of(options, "3306"),
                     mode.starts_with("verify") ? "VERIFY_IDENTITY" : own);
}

std::optional<std::string> password_variable(const Options& options) {
  if (options.contains("password")) {
    std::string name = options.find(remote::kTrinoCatalogOption)->second;
    for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    return fmt::format("TENON_{}_PASSWORD", name);
  }
  std::optional<std::string> name = find_option(options, "password_env");
  // It is not shown, as people put the password itself there.
  if (name && !RE2::FullMatch(*name, R"([A-Za-z]\w*)"))
    throw Error(SqlState::kInvalidParameterValue,
                "Trino needs password_env to be a letter, and then letters, digits or _");
  return name;
}

}  // namespace

CatalogFile catalog_file(std::string_view wrapper, const Options& options) {
  const bool is_postgres = wrapper == "postgres";
  const std::string user = required_option(options, "user", "a server that Trino reaches");
  CatalogFile file{fmt::format("{}\nconnector.name={}\nconnection-url={}\nconnection-user={}\n", kCatalogFileMark,
                               is_postgres ? "postgresql" : "mysql",
                               property_text(is_postgres ? postgres_url(options, user) : mysql_url(options)),
                               property_text(user))};
  if (const std::optional<std::string> variable = password_variable(options)) {
    file.text += fmt::format("connection-password=${{ENV:{}}}\n", *variable);
    file.remarks.push_back(fmt::format("Set {} to the password on every node.", *variable));
  }
  if (is_postgres && options.contains("sslrootcert"))
    file.remarks.emplace_back("Every node needs the file that sslrootcert names.");
  if (!is_postgres && options.contains("sslrootcert"))
    file.remarks.emplace_back("Add the certificate that sslrootcert names to Java's trust store on every node.");
  if (options.contains("sslcert"))
    file.remarks.emplace_back("Java needs the client's key in a format of its own, so add that to connection-url.");
  return file;
}

}  // namespace tenon::connectors::trino

#include "engine/as_code/secrets.h"

#include <algorithm>
#include <array>

#include "connectors/remote/secrets.h"
#include "core/names.h"
#include "io/http/url.h"
#include "sql/named_sources.h"

namespace tenon::engine {

connectors::Options without_secrets(const connectors::Options& options) {
  connectors::Options shown;
  for (const auto& [name, value] : options) {
    if (name == "password" || name == "token") continue;
    shown[name] = name == "connection" ? connectors::mask_secrets(value, value) : http::without_secrets(value);
  }
  return shown;
}

std::string without_secret_urls(std::string sql) {
  if (!http::holds_secret_url(sql)) return sql;
  for (const std::string& path : sql::named_sources(*sql::parse(sql)).paths) {
    const std::string shown = http::without_secrets(path);
    // The text may spell it with or without its quotes doubled.
    for (const std::string& written : {enquote(path, '\''), path}) {
      for (size_t at = 0; shown != path && (at = sql.find(written)) != std::string::npos;)
        sql.replace(at, written.size(), written == path ? shown : enquote(shown, '\''));
    }
  }
  return sql;
}

connectors::Options with_secrets_of(const connectors::Options& known, connectors::Options given) {
  const connectors::Options shown = without_secrets(known);
  const bool has_own_login = std::ranges::any_of(std::array{"password", "password_env", "token", "token_env"},
                                                 [&](const char* name) { return given.contains(name); });
  for (const auto& [name, value] : known) {
    if (shown.contains(name) ? connectors::find_option(given, name) == shown.at(name) : !has_own_login)
      given[name] = value;
  }
  return given;
}

}  // namespace tenon::engine

#include "engine/as_code/secrets.h"

#include <algorithm>
#include <array>

#include "connectors/remote/secrets.h"
#include "core/names.h"
#include "io/http/url.h"
#include "sql/text/script.h"

namespace tenon::engine {

connectors::Options without_secrets(const connectors::Options& options) {
  connectors::Options shown;
  for (const auto& [name, value] : options) {
    if (name == "password" || name == "token") continue;
    shown[name] = name == "connection" ? connectors::mask_secrets(value, value) : http::without_secrets(value);
  }
  return shown;
}

std::string without_secret_urls(const std::string& sql) {
  if (!http::holds_secret_url(sql)) return sql;
  std::string shown;
  size_t copied = 0;
  for (const std::string_view token : sql::rough_tokens(sql)) {
    if (!token.ends_with('\'') || !http::holds_secret_url(token)) continue;
    const size_t quote = token.find('\'');
    const size_t start = token.data() - sql.data() + quote + 1;
    shown +=
        sql.substr(copied, start - copied) + http::without_secrets(token.substr(quote + 1, token.size() - quote - 2));
    copied = token.data() - sql.data() + token.size() - 1;
  }
  return shown + sql.substr(copied);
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

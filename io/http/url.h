#pragma once

#include <optional>
#include <string>

namespace tenon::http {

// A URL's scheme, host and port. Nothing unless it is HTTP or HTTPS, and has no user or password in it.
[[nodiscard]] std::optional<std::string> origin_of(const std::string& url);
// Where `reference` leads from the page at `base`. Nothing if either is no URL.
[[nodiscard]] std::optional<std::string> resolve(const std::string& base, const std::string& reference);
[[nodiscard]] std::string percent_encoded(std::string_view text, std::string_view kept = {});
// A % without two digits stays as it is.
[[nodiscard]] std::string percent_decoded(std::string_view text);
// Without a user, a password or a query, any of which may be a secret. Any other path stays as it is.
[[nodiscard]] std::string without_secrets(std::string_view url);
// Whether the text has a URL in it of which that would cut something off.
[[nodiscard]] bool holds_secret_url(std::string_view text);

}  // namespace tenon::http

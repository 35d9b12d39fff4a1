#include "io/http/url.h"

#include <charconv>
#include <memory>

#include "core/error.h"
#include "core/parse.h"
#include "io/file_system.h"
#include "io/http/curl.h"

namespace tenon::http {
namespace {

class ParsedUrl {
 public:
  // A relative one starts from the last that was set.
  [[nodiscard]] bool set(const std::string& url) {
    return CURL_CALL(url_set)(handle_.get(), CURLUPART_URL, url.c_str(), CURLU_DISALLOW_USER | CURLU_ALLOW_SPACE) ==
           CURLUE_OK;
  }
  [[nodiscard]] std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    CURL_CALL(url_get)(handle_.get(), part, &text, flags);
    const std::unique_ptr<char, void (*)(void*)> owner(text, CURL_CALL(free));
    return text == nullptr ? "" : text;
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{made(CURL_CALL(url)()), CURL_CALL(url_cleanup)};
};

}  // namespace

std::optional<std::string> origin_of(const std::string& url) {
  ParsedUrl parsed;
  if (!parsed.set(url)) return std::nullopt;
  const std::string scheme = parsed.get(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  return fmt::format("{}://{}:{}", scheme, parsed.get(CURLUPART_HOST), parsed.get(CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

std::optional<std::string> resolve(const std::string& base, const std::string& reference) {
  ParsedUrl parsed;
  return parsed.set(base) && parsed.set(reference) ? std::optional(parsed.get(CURLUPART_URL)) : std::nullopt;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-' || c == '~' ||
                          kept.find(c) != std::string_view::npos;
    is_plain ? encoded += c : encoded += fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const bool is_code = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2;
    decoded += is_code ? static_cast<char>(byte) : text[i];
    if (is_code) i += 2;
  }
  return decoded;
}

std::string without_secrets(std::string_view url) {
  if (!is_url(url)) return std::string(url);
  const size_t host = url.find("://") + 3;
  // Elsewhere a question mark is a wildcard.
  if (scheme_of(url).starts_with("http")) url = url.substr(0, url.find_first_of("?#"));
  const size_t login_end = url.substr(0, url.find('/', host)).rfind('@');
  return fmt::format("{}{}", url.substr(0, host),
                     url.substr(login_end == std::string_view::npos ? host : login_end + 1));
}

bool holds_secret_url(std::string_view text) {
  for (size_t found = text.find("://"); found != std::string_view::npos; found = text.find("://")) {
    text.remove_prefix(found + 3);
    const std::string_view rest = take_while(text, [](char c) { return c != '\'' && c != '\n'; });
    const size_t query = rest.find('?');
    if (rest.substr(0, rest.find('/')).find('@') != std::string_view::npos ||
        (query != std::string_view::npos && rest.find('=', query) != std::string_view::npos))
      return true;
  }
  return false;
}

}  // namespace tenon::http

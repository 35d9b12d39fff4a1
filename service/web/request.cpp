#include "service/web/request.h"

#include <charconv>

#include "core/names.h"
#include "core/parse.h"

namespace tenon::service::web {
namespace {

Refusal malformed(unsigned status, std::string_view fault) {
  return {status, Error(SqlState::kProtocolViolation, "{}", fault)};
}

// The parts between separators that are not within quotes, without blanks and without empty ones.
std::vector<std::string_view> list_items(std::string_view list, char separator) {
  std::vector<std::string_view> items;
  for (; !list.empty(); take_char(list, separator)) {
    bool is_quoted = false;
    const std::string_view item = trim_blanks(take_while(list, [&](char c) {
      is_quoted ^= c == '"';
      return is_quoted || c != separator;
    }));
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

std::optional<char> escaped_byte(std::string_view text) {
  uint8_t byte = 0;
  if (text.size() < 3 || text[0] != '%' || std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr != &text[1] + 2)
    return std::nullopt;
  return static_cast<char>(byte);
}

bool is_unreserved(char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~'; }

// An escape of such a character means the same as the character.
std::string with_plain_letters(std::string_view path) {
  std::string plain;
  while (!path.empty()) {
    const std::optional<char> byte = escaped_byte(path);
    const bool decodes = byte && is_unreserved(*byte);
    plain += decodes ? *byte : path[0];
    path.remove_prefix(decodes ? 3 : 1);
  }
  return plain;
}

wire::NamedValues parse_query(std::string text) {
  std::ranges::replace(text, '+', ' ');
  wire::NamedValues values;
  for (std::string_view rest = text; !rest.empty(); take_char(rest, '&')) {
    std::string_view pair = take_while(rest, [](char c) { return c != '&'; });
    const std::string_view name = take_while(pair, [](char c) { return c != '='; });
    if (take_char(pair, '=') || !name.empty()) values.emplace_back(percent_decoded(name), percent_decoded(pair));
  }
  return values;
}

// Two Host headers have been joined by a comma and a blank, and so are none.
bool is_host_and_port(std::string_view text) {
  if (take_char(text, '[')) {
    take_while(text, [](char c) { return is_unreserved(c) || c == ':' || c == '%'; });
    if (!take_char(text, ']')) return false;
  } else {
    take_while(text, [](char c) {
      return is_unreserved(c) || std::string_view("%!$&'()*+,;=").find(c) != std::string_view::npos;
    });
  }
  if (take_char(text, ':')) take_while(text, is_digit);
  return text.empty();
}

void check_framing(const Request& request) {
  if (!request.headers.contains("transfer-encoding")) return;
  const std::string header = ascii_lower(request.header("transfer-encoding"));
  const std::vector<std::string_view> codings = list_items(header, ',');
  if (!request.has_chunks || request.headers.contains("content-length") || codings.empty() ||
      codings.back() != "chunked")
    throw malformed(400, "the headers do not tell where the request's body ends");
  if (codings.size() > 1) throw Refusal(501, not_supported("a transfer coding other than chunked"));
}

}  // namespace

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

bool Request::lists(const std::string& name, std::string_view item) const {
  const std::string list = ascii_lower(header(name));
  return std::ranges::count(list_items(list, ','), item) > 0;
}

double Request::preference_for(std::string_view type) const {
  const std::string list = ascii_lower(header("accept"));
  const std::string family = std::string(type.substr(0, type.find('/'))) + "/*";
  // The most exact range counts.
  for (const std::string_view range : {type, std::string_view(family), std::string_view("*/*")}) {
    for (const std::string_view item : list_items(list, ',')) {
      const std::vector<std::string_view> parts = list_items(item, ';');
      if (parts.empty() || parts[0] != range) continue;
      double weight = 1;
      for (const std::string_view part : parts) {
        if (part.starts_with("q=") && parse_float(part.substr(2), weight) != Parsed::kOk) weight = 0;
      }
      return weight;
    }
  }
  return 0;
}

void set_target(Request& request, std::string_view target) {
  const std::string scheme = ascii_lower(target.substr(0, target.find("://")));
  if (scheme.size() < target.size() && (scheme == "http" || scheme == "https")) {
    target.remove_prefix(scheme.size() + std::string_view("://").size());
    const std::string_view host = take_while(target, [](char c) { return c != '/' && c != '?'; });
    if (host.empty() || !is_host_and_port(host)) throw malformed(400, "the request's URL has no valid host");
    request.headers["host"] = host;
  } else if (!target.starts_with('/') && !(target == "*" && request.method == "OPTIONS") &&
             request.method != "CONNECT") {
    throw malformed(400, "the request's target is neither a path nor a URL");
  }
  const std::string_view path = take_while(target, [](char c) { return c != '?'; });
  request.path = path.empty() ? "/" : with_plain_letters(path);
  if (take_char(target, '?')) request.query = parse_query(std::string(target));
}

void check_headers(const Request& request) {
  if ((request.has_chunks && !request.headers.contains("host")) || !is_host_and_port(request.header("host")))
    throw malformed(400, "the request must have one valid Host header");
  check_framing(request);
  if (const std::string coding = ascii_lower(request.header("content-encoding"));
      !coding.empty() && coding != "identity")
    throw Refusal(415, not_supported("a compressed body"), {{"Accept-Encoding", "identity"}});
  if (const std::string wish = ascii_lower(request.header("expect")); !wish.empty() && wish != "100-continue")
    throw Refusal(417, not_supported("an expectation other than 100-continue"));
}

bool meets_preconditions(const Request& request) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  // An address that takes POST has no representation for `*` to match.
  const bool has_representation = request.method != "POST";
  const bool lacks_match =
      request.headers.contains("if-match") && !(has_representation && request.header("if-match") == "*");
  const bool has_unwanted_match = has_representation && request.header("if-none-match") == "*";
  if (lacks_match || (has_unwanted_match && !reads)) throw malformed(412, "the request's precondition does not hold");
  return !has_unwanted_match;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const std::optional<char> byte = escaped_byte(text);
    if (!byte && text[0] == '%')
      throw Error(SqlState::kSyntaxError, "the address has a % without two hexadecimal digits").hint("Write % as %25.");
    bytes += byte.value_or(text[0]);
    text.remove_prefix(byte ? 3 : 1);
  }
  if (find_invalid_utf8(bytes) != std::string::npos)
    throw Error(SqlState::kCharacterNotInRepertoire, "the address is not UTF-8");
  return bytes;
}

Error bad_value(std::string_view name, std::string_view value, std::string_view expected) {
  return Error(SqlState::kInvalidParameterValue, "\"{}\" cannot be \"{}\"", name, value)
      .hint("It must be {}.", expected);
}

uint64_t count_of(std::string_view name, std::string_view value) {
  int64_t count = 0;
  if (parse_integer(value, count) != Parsed::kOk || count < 0 || count > INT64_MAX / 4)
    throw bad_value(name, value, "a whole number that is not negative");
  return count;
}

Error unknown_option(std::string_view name, std::string_view known) {
  return Error(SqlState::kUndefinedObject, "there is no option \"{}\"", name).hint("This address takes {}.", known);
}

}  // namespace tenon::service::web

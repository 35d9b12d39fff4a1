#include "service/web/exchange.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <ctime>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/settings.h"
#include "service/web/metrics.h"

namespace tenon::service::web {
namespace {

namespace http = boost::beast::http;
using Next = Connection::Next;

constexpr uint32_t kLargestHead = 32 * kKilobyte;
constexpr std::chrono::seconds kTimeForBody{60};

constexpr std::string_view kFixedHeaders =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n";

// The names are spelt out because strftime's follow the locale.
std::string http_date() {
  constexpr std::string_view kDays = "SunMonTueWedThuFriSat";
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const time_t now = time(nullptr);
  tm utc{};
  gmtime_r(&now, &utc);
  return fmt::format("{}, {:02} {} {} {:02}:{:02}:{:02} GMT", kDays.substr(utc.tm_wday * 3, 3), utc.tm_mday,
                     kMonths.substr(utc.tm_mon * 3, 3), utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
}

}  // namespace

struct Exchange::Parser : http::request_parser<http::string_body> {};

Exchange::Exchange(Connection& connection, size_t largest_body)
    : connection_(connection), parser_(std::make_unique<Parser>()), largest_body_(largest_body) {
  parser_->header_limit(kLargestHead);
  parser_->body_limit(largest_body);
}

Exchange::~Exchange() = default;

void Exchange::receive_more() {
  try {
    connection_.receive_more();
  } catch (const wire::TimedOut&) {
    if (connection_.unparsed().empty() && !parser_->got_some()) throw;
    throw Refusal(408, Error(SqlState::kProtocolViolation, "the request did not arrive in time"));
  }
}

// The parser takes neither empty lines before a request, nor a minor version that it does not know.
void Exchange::read_request_line() {
  std::string& text = connection_.unparsed();
  size_t end = 0;
  for (;; receive_more()) {
    size_t start = 0;
    while (text.compare(start, 2, "\r\n") == 0) start += 2;
    text.erase(0, start);
    end = text.find('\n');
    if (std::min(end, text.size()) > kLargestHead)
      throw Refusal(414, Error(SqlState::kProgramLimitExceeded, "the request's address is longer than 32kB"));
    // What no method starts with is refused at once, and may have no line's end to wait for.
    if (end != std::string::npos || (!text.empty() && text[0] != '\r' && !is_letter(text[0]))) break;
  }
  is_head_ = text.starts_with("HEAD ");
  constexpr size_t kVersionSize = std::string_view(" HTTP/1.1\r").size();
  if (end == std::string::npos || end < kVersionSize || text.compare(end - kVersionSize, 6, " HTTP/") != 0) return;
  const char major = text[end - 4];
  char& minor = text[end - 2];
  if (is_digit(major) && major != '1') throw Refusal(505, not_supported(fmt::format("HTTP/{}", major)));
  if (is_digit(minor) && minor > '1') minor = '1';
}

void Exchange::parse_until(const std::function<bool()>& is_enough) {
  std::string& unparsed = connection_.unparsed();
  while (!is_enough()) {
    boost::system::error_code fault = http::error::need_more;
    if (!unparsed.empty()) unparsed.erase(0, parser_->put(boost::asio::buffer(unparsed), fault));
    if (fault == http::error::body_limit) {
      throw Refusal(
          413, Error(SqlState::kProgramLimitExceeded, "the request is larger than {}", format_size(largest_body_)));
    }
    if (fault == http::error::header_limit || (fault == http::error::need_more && unparsed.size() > kLargestHead))
      throw Refusal(431, Error(SqlState::kProgramLimitExceeded, "the request's head is larger than 32kB"));
    if (fault == http::error::need_more) {
      receive_more();
    } else if (fault) {
      throw Refusal(400, Error(SqlState::kProtocolViolation, "this is not an HTTP request: {}", fault.message()));
    }
  }
}

Request Exchange::read_head() {
  read_request_line();
  parse_until([&] { return parser_->is_header_done(); });
  connection_.expect(Next::kStatusLine);
  const auto& message = parser_->get();
  Request request{std::string(message.method_string())};
  request.has_chunks = message.version() >= 11;
  for (const auto& field : message) {
    const auto [entry, is_first] = request.headers.try_emplace(ascii_lower(std::string(field.name_string())));
    entry->second += (is_first ? "" : ", ") + std::string(field.value());
  }
  check_headers(request);
  set_target(request, std::string(message.target()));
  awaits_continue_ = request.has_chunks && request.lists("expect", "100-continue");
  is_last_ = !request.has_chunks || request.lists("connection", "close");
  return request;
}

std::string Exchange::read_body() {
  if (awaits_continue_ && !parser_->is_done()) connection_.send("HTTP/1.1 100 Continue\r\n\r\n", Next::kStatusLine);
  connection_.set_deadline(std::chrono::steady_clock::now() + kTimeForBody);
  parse_until([&] { return parser_->is_done(); });
  return std::move(parser_->get().body());
}

void Exchange::add_header(std::string_view name, std::string_view value) {
  headers_ += fmt::format("{}: {}\r\n", name, value);
}

bool Exchange::wants_body() const { return !is_head_; }

std::string Exchange::head(unsigned status, std::string_view framing) {
  status_ = status;
  count_response(status);
  // A body that has not been read must not pass for the next request.
  is_last_ |= !parser_->is_done();
  return fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n{}{}{}{}\r\n", status,
                     std::string(http::obsolete_reason(http::int_to_status(status))), http_date(), framing,
                     is_last_ ? "Connection: close\r\n" : "", kFixedHeaders, headers_);
}

void Exchange::respond(unsigned status, std::string_view type, std::string_view body) {
  std::string text = head(status, fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", type, body.size()));
  connection_.send(text.append(wants_body() ? body : ""), Next::kUnknown);
  is_answered_ = true;
}

void Exchange::respond_without_body(unsigned status) {
  connection_.send(head(status, ""), Next::kUnknown);
  is_answered_ = true;
}

void Exchange::start_stream(std::string_view type) {
  connection_.send(head(200, fmt::format("Content-Type: {}\r\nTransfer-Encoding: chunked\r\n", type)),
                   wants_body() ? Next::kChunk : Next::kUnknown);
  is_answered_ = !wants_body();
}

void Exchange::stream(std::string_view bytes) {
  if (wants_body() && !bytes.empty())
    connection_.send(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes), Next::kChunk);
}

void Exchange::end_stream() {
  if (wants_body()) connection_.send("0\r\n\r\n", Next::kUnknown);
  is_answered_ = true;
}

bool Exchange::finish() {
  if (is_answered_ && !is_last_) return true;
  connection_.expect(Next::kUnknown);
  connection_.close(!parser_->is_done());
  return false;
}

}  // namespace tenon::service::web

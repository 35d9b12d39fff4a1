#include "service/web/exchange.h"

#include <sys/socket.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/settings.h"
#include "service/web/metrics.h"

namespace tenon::service::web {
namespace {

namespace http = boost::beast::http;

constexpr uint32_t kLargestHead = 32 * kKilobyte;
constexpr std::chrono::seconds kTimeForBody{60};
constexpr std::chrono::seconds kLongestLinger{1};

constexpr std::string_view kFixedHeaders =
    "Connection: close\r\n"
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n";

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

}  // namespace

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        throw Error(SqlState::kSyntaxError, "the address has a % without two hexadecimal digits")
            .hint("Write % as %25.");
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  if (find_invalid_utf8(bytes) != std::string::npos)
    throw Error(SqlState::kCharacterNotInRepertoire, "the address is not UTF-8");
  return bytes;
}

struct Exchange::Parser : http::request_parser<http::string_body> {};

Exchange::Exchange(int socket, const wire::TlsIdentity* tls, wire::Deadline deadline, size_t largest_body)
    : descriptor_(socket), socket_(socket), parser_(std::make_unique<Parser>()), largest_body_(largest_body) {
  socket_.set_deadline(deadline);
  parser_->header_limit(kLargestHead);
  parser_->body_limit(largest_body);
  if (tls != nullptr) tls_ = wire::accept_tls(socket_, *tls);
}

Exchange::~Exchange() = default;

void Exchange::parse_until(const std::function<bool()>& is_enough) {
  std::array<char, 16 * kKilobyte> room{};
  while (!is_enough()) {
    boost::system::error_code fault = http::error::need_more;
    if (!unparsed_.empty()) unparsed_.erase(0, parser_->put(boost::asio::buffer(unparsed_), fault));
    if (fault == http::error::body_limit) {
      throw Refusal(
          413, Error(SqlState::kProgramLimitExceeded, "the request is larger than {}", format_size(largest_body_)));
    }
    if (fault == http::error::header_limit || (fault == http::error::need_more && unparsed_.size() > kLargestHead))
      throw Refusal(431, Error(SqlState::kProgramLimitExceeded, "the request's head is larger than 32kB"));
    if (fault == http::error::need_more) {
      unparsed_.append(room.data(), tls_ ? tls_->receive(socket_, room) : socket_.receive(room));
    } else if (fault) {
      throw Refusal(400, Error(SqlState::kProtocolViolation, "this is not an HTTP request: {}", fault.message()));
    }
  }
}

Request Exchange::read_head() {
  parse_until([&] { return parser_->is_header_done(); });
  const auto& message = parser_->get();
  const std::string target(message.target());
  const size_t mark = target.find('?');
  Request request{std::string(message.method_string()), target.substr(0, mark)};
  request.has_chunks = message.version() >= 11;
  if (mark != std::string::npos) request.query = parse_query(target.substr(mark + 1));
  for (const auto& field : message) {
    std::string& value = request.headers[ascii_lower(std::string(field.name_string()))];
    value += (value.empty() ? "" : ", ") + std::string(field.value());
  }
  return request;
}

std::string Exchange::read_body() {
  if (boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) send("HTTP/1.1 100 Continue\r\n\r\n");
  socket_.set_deadline(std::chrono::steady_clock::now() + kTimeForBody);
  parse_until([&] { return parser_->is_done(); });
  return std::move(parser_->get().body());
}

std::string Exchange::head(unsigned status, std::string_view type, std::optional<size_t> size,
                           const wire::NamedValues& headers) {
  status_ = status;
  count_response(status);
  std::string text = fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}\r\n", status,
                                 std::string(http::obsolete_reason(http::int_to_status(status))), type, kFixedHeaders,
                                 size ? fmt::format("Content-Length: {}", *size) : "Transfer-Encoding: chunked");
  for (const auto& [name, value] : headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

void Exchange::respond(unsigned status, std::string_view type, std::string_view body,
                       const wire::NamedValues& headers) {
  const bool wants_body = !parser_->is_header_done() || parser_->get().method() != http::verb::head;
  send(head(status, type, body.size(), headers).append(wants_body ? body : ""));
}

void Exchange::start_stream(std::string_view type) { send(head(200, type, std::nullopt, {})); }

void Exchange::stream(std::string_view bytes) {
  if (!bytes.empty()) send(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes));
}

void Exchange::end_stream() { send("0\r\n\r\n"); }

void Exchange::send(std::string_view bytes) { tls_ ? tls_->send(socket_, bytes) : socket_.send(bytes); }

void Exchange::linger() {
  if (parser_->is_done()) return;
  shutdown(descriptor_, SHUT_WR);
  socket_.set_deadline(std::chrono::steady_clock::now() + kLongestLinger);
  for (std::array<char, 16 * kKilobyte> room{};;) static_cast<void>(socket_.receive(room));
}

}  // namespace tenon::service::web

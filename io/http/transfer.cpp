#include "io/http/transfer.h"

#include <utility>

#include "core/names.h"
#include "core/parse.h"
#include "core/random_id.h"
#include "io/http/url.h"

namespace tenon::http {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostAttempts = 7;
// A wrong address should be reported soon.
constexpr size_t kMostAttemptsToConnect = 3;
constexpr auto kLongestRepeating = 120s;
constexpr size_t kMostRedirects = 10;
constexpr size_t kLongestRefusal = 64 * kKilobyte;

bool asks_for_retry(long status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool never_connected(CURLcode result) {
  return result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST ||
         result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_SSL_CONNECT_ERROR ||
         result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
         result == CURLE_SSL_CERTPROBLEM;
}

void require_one_line(std::string_view text) {
  if (text.find_first_of("\r\n") != std::string_view::npos)
    throw Error(SqlState::kInvalidParameterValue, "a password, key, token or header holds a line break");
}

}  // namespace

Transfer::Transfer(Request request)
    : request_(std::move(request)),
      headers_(nullptr, CURL_CALL(slist_free_all)),
      handle_(nullptr, CURL_CALL(easy_cleanup)) {
  std::optional<std::string> origin = origin_of(request_.url);
  if (!origin) {
    throw Error(SqlState::kInvalidParameterValue, "the address of {} is not a valid URL", request_.shown)
        .hint("It must start with http:// or https://, and hold no user or password.");
  }
  origin_ = *std::move(origin);
  const Credentials& credentials = request_.credentials;
  for (const std::string& text :
       {credentials.bearer_token, credentials.user, credentials.password.value_or(""), credentials.signing_region})
    require_one_line(text);
  std::ranges::for_each(request_.headers, require_one_line);
  std::ranges::for_each(credentials.headers, require_one_line);
  response_.url = request_.url;
}

bool Transfer::is_done(const Fetch::Sleep& sleep) {
  const std::scoped_lock lock(mutex_);
  if (!is_done_ && sleep) sleepers_.push_back(sleep());
  return is_done_;
}

Response& Transfer::wait(const std::function<void()>& check) {
  std::unique_lock lock(mutex_);
  while (!done_.wait_for(lock, 10ms, [&] { return is_done_; })) check();
  try {
    if (failure_) std::rethrow_exception(failure_);
  } catch (const Error& error) {
    // Each thread gets a copy of its own, which it may change, and which outlives the transfer.
    throw Error(error);
  }
  return response_;
}

void Transfer::abandon() noexcept {
  const std::scoped_lock lock(mutex_);
  is_abandoned_ = true;
  request_.receive = nullptr;
  sleepers_.clear();
}

void Transfer::finish(std::exception_ptr failure) noexcept {
  handle_.reset();
  std::string().swap(request_.body);
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
  is_done_ = true;
  sleepers_.clear();
  done_.notify_all();
}

template <typename T>
void Transfer::set(CURLoption option, T value) {
  TENON_CHECK(CURL_CALL(easy_setopt)(handle_.get(), option, value) == CURLE_OK);
}

void Transfer::add_header(const std::string& header) {
  curl_slist* first = made(CURL_CALL(slist_append)(headers_.get(), header.c_str()));
  if (!headers_) headers_.reset(first);
}

void Transfer::add_credentials() {
  const Credentials& given = request_.credentials;
  for (const std::string& header : given.headers) add_header(header);
  if (!given.bearer_token.empty()) add_header("Authorization: Bearer " + given.bearer_token);
  if (!request_.tls.certificate.empty()) set(CURLOPT_SSLCERT, request_.tls.certificate.c_str());
  if (!request_.tls.key.empty()) set(CURLOPT_SSLKEY, request_.tls.key.c_str());
  if (!given.password) return;
  set(CURLOPT_USERNAME, given.user.c_str());
  set(CURLOPT_PASSWORD, given.password->c_str());
  if (given.signing_region.empty()) return;
  set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", given.signing_region).c_str());
  // S3 needs this header, which libcurl adds by itself only from version 8 on.
  add_header("x-amz-content-sha256: UNSIGNED-PAYLOAD");
}

CURL* Transfer::start_attempt() {
  constexpr long kBufferBytes = 128 * kKilobyte;
  constexpr long kLeastBytesInSecond = kKilobyte;
  handle_.reset(made(CURL_CALL(easy_init)()));
  headers_.reset();
  cause_[0] = '\0';
  response_.body_bytes = 0;
  response_.headers.clear();
  response_.body.clear();

  set(CURLOPT_URL, response_.url.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "Tenon");
  // A key of S3 may hold "/../".
  set(CURLOPT_PATH_AS_IS, request_.follows_redirects ? 0L : 1L);
  set(CURLOPT_BUFFERSIZE, kBufferBytes);
  set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request_.connect_timeout.count()));
  set(CURLOPT_TIMEOUT, static_cast<long>(request_.timeout.count()));
  set(CURLOPT_LOW_SPEED_LIMIT, request_.is_repeatable ? kLeastBytesInSecond : 1L);
  set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request_.longest_silence.count()));
  set(CURLOPT_EXPECT_100_TIMEOUT_MS, 1L);
  if (request_.takes_packed_body) set(CURLOPT_ACCEPT_ENCODING, "");
  if (!request_.tls.root_certificate.empty()) set(CURLOPT_CAINFO, request_.tls.root_certificate.c_str());
  if (request_.method == Method::kPost || request_.method == Method::kPut) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  if (request_.method == Method::kPut) set(CURLOPT_CUSTOMREQUEST, "PUT");
  if (request_.method == Method::kDelete) set(CURLOPT_CUSTOMREQUEST, "DELETE");
  for (const std::string& header : request_.headers) add_header(header);
  if (redirects_ == 0 || origin_of(response_.url) == origin_) add_credentials();
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_ERRORBUFFER, cause_.data());
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  return handle_.get();
}

size_t Transfer::on_header(char* bytes, size_t /*one*/, size_t count, void* self) noexcept {
  constexpr size_t kMostHeaderBytes = kMegabyte;
  auto& transfer = *static_cast<Transfer*>(self);
  try {
    const std::string_view line(bytes, count);
    auto& headers = transfer.response_.headers;
    // An answer such as "100 Continue" may come before the real one.
    if (line.starts_with("HTTP/")) headers.clear();
    long total = 0;
    CURL_CALL(easy_getinfo)(transfer.handle_.get(), CURLINFO_HEADER_SIZE, &total);
    if (total > long{kMostHeaderBytes})
      throw Error(SqlState::kProgramLimitExceeded, "{} sent more than 1 MB of headers", transfer.request_.shown);
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      std::string& value = headers[ascii_lower(line.substr(0, colon))];
      (value += value.empty() ? "" : ", ") += trim_blanks(line.substr(colon + 1));
    }
    return count;
  } catch (...) {
    transfer.thrown_ = std::current_exception();
    return 0;
  }
}

size_t Transfer::on_body(char* bytes, size_t /*one*/, size_t count, void* self) noexcept {
  auto& transfer = *static_cast<Transfer*>(self);
  try {
    return transfer.take_body({bytes, count}) ? count : 0;
  } catch (...) {
    transfer.thrown_ = std::current_exception();
    return 0;
  }
}

bool Transfer::take_body(std::string_view bytes) {
  CURL_CALL(easy_getinfo)(handle_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
  const bool is_success = response_.is_success();
  const uint64_t room = (is_success ? request_.most_bytes : kLongestRefusal) - response_.body_bytes;
  is_cut_ = bytes.size() > room;
  if (is_cut_ && is_success && !request_.takes_only_start) {
    throw Error(SqlState::kProgramLimitExceeded, "{} sent an answer of more than {} MB", request_.shown,
                request_.most_bytes / kMegabyte);
  }
  bytes = bytes.substr(0, room);
  const uint64_t offset = std::exchange(response_.body_bytes, response_.body_bytes + bytes.size());
  if (const std::scoped_lock lock(mutex_); is_success && request_.receive) {
    request_.receive(offset, bytes);
    return !is_cut_;
  }
  response_.body += bytes;
  return !is_cut_ && !is_abandoned_;
}

std::optional<Transfer::Clock::time_point> Transfer::end_attempt(CURLcode result) {
  if (thrown_) std::rethrow_exception(thrown_);
  if (std::exchange(is_cut_, false)) result = CURLE_OK;
  curl_off_t seconds = 0;
  const char* next_url = nullptr;
  CURL_CALL(easy_getinfo)(handle_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
  CURL_CALL(easy_getinfo)(handle_.get(), CURLINFO_RETRY_AFTER, &seconds);
  CURL_CALL(easy_getinfo)(handle_.get(), CURLINFO_REDIRECT_URL, &next_url);
  response_.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, INT32_MAX));
  if (result != CURLE_OK) {
    if (const auto time = time_to_repeat(never_connected(result) ? kMostAttemptsToConnect : kMostAttempts)) return time;
    throw failure_of(result);
  }
  if (next_url == nullptr || !request_.follows_redirects)
    return asks_for_retry(response_.status) ? time_to_repeat(kMostAttempts) : std::nullopt;
  follow(next_url);
  return Clock::now();
}

void Transfer::follow(const std::string& url) {
  const std::optional<std::string> origin = origin_of(url);
  const std::string_view fault =
      ++redirects_ > kMostRedirects ? "more than 10 times"
      : !origin                     ? "to an address that is not plain HTTP or HTTPS"
      : origin_of(response_.url).value().starts_with("https") && !origin->starts_with("https") ? "from HTTPS to HTTP"
                                                                                               : "";
  if (!fault.empty()) throw Error(SqlState::kProtocolViolation, "{} redirects {}", request_.shown, fault);
  response_.url = url;
  if (response_.status == 303) request_.method = Method::kGet;
}

std::optional<Transfer::Clock::time_point> Transfer::time_to_repeat(size_t most_attempts) {
  if (!request_.is_repeatable || repeats_ + 1 >= most_attempts) return std::nullopt;
  if (!first_failure_) first_failure_ = Clock::now();
  // The pause varies, so that requests which were refused together do not come back together.
  const auto backoff = std::chrono::milliseconds((75 + static_cast<uint64_t>(random_id()) % 50) << repeats_);
  const Clock::time_point time = Clock::now() + std::max<std::chrono::milliseconds>(backoff, response_.retry_after);
  if (time > *first_failure_ + kLongestRepeating) return std::nullopt;
  ++repeats_;
  return time;
}

Error Transfer::failure_of(CURLcode result) const {
  const bool is_unreached = never_connected(result);
  return Error(is_unreached ? SqlState::kUnableToConnect : SqlState::kConnectionFailure, "{} {}: {}",
               is_unreached ? "could not reach" : "lost the connection to", request_.shown,
               cause_[0] != '\0' ? cause_.data() : CURL_CALL(easy_strerror)(result))
      .detail("{}", repeats_ > 0 ? fmt::format("The request was sent {} times.", repeats_ + 1) : "");
}

}  // namespace tenon::http
